// Exact search among points. All distances here are squared, and computed directly in double
// precision; faster arithmetic only ever rules points out.
#pragma once

#include <limits>
#include <memory>
#include <span>

#include "graphlace/graph/csr.hpp"

namespace graphlace::points {

inline constexpr double kFar = std::numeric_limits<double>::infinity();

// One query's side of a search.
struct Collector {
  Node query = 0;
  Node ignored = -1;    // a point, or with groups a group, that is not offered
  double bound = kFar;  // only nearer points are offered; offer() may lower it

  virtual void offer(Node point, double distance) = 0;

 protected:
  ~Collector() = default;
};

// Points to search among, and queries to search for, which may be the points themselves.
class Space {
 public:
  // Searches go in batches of at most this many queries.
  static constexpr Index kBatch = 128;

  Space(Index size, Index n_queries) : size_(size), n_queries_(n_queries) {}
  virtual ~Space() = default;

  Index size() const { return size_; }
  Index n_queries() const { return n_queries_; }

  virtual double distance(Node query, Node point) const = 0;
  virtual void search(std::span<Collector* const> batch) const = 0;

  // Whether search() takes its batch one at a time, so that an earlier result can bound the next.
  virtual bool is_sequential() const { return true; }
  // The queries, in the order that is fastest.
  virtual std::vector<Node> query_order() const;
  // Gives each point a group, until called with null.
  virtual void set_groups(const Node* groups) { groups_ = groups; }

 protected:
  Node group_of(Node point) const { return groups_ ? groups_[point] : point; }

  // For a point that faster arithmetic could not rule out.
  void confirm(Collector& collector, Node point) const {
    if (collector.bound <= 0 || group_of(point) == collector.ignored) return;
    const double exact = distance(collector.query, point);
    if (exact < collector.bound) collector.offer(point, exact);
  }

  const Node* groups_ = nullptr;

 private:
  Index size_, n_queries_;
};

// Above this, a tree prunes too little to beat the blocked search.
inline constexpr Index kMaxTreeDimensions = 8;

// The spaces only view their arrays.
template <class T>
std::unique_ptr<Space> tree_space(const Context&, MatrixView<const T> points, Input<T> queries);
template <class T>
std::unique_ptr<Space> blocked_space(const Context&, MatrixView<const T> points, Input<T> queries);
// `columns` is the transpose of `points`.
std::unique_ptr<Space> sparse_space(CsrView<double> points, CsrView<double> columns,
                                    CsrView<double> queries);
// Row q holds query q's plain distances to the points.
template <class T>
std::unique_ptr<Space> precomputed_space(MatrixView<const T> distances);

}  // namespace graphlace::points
