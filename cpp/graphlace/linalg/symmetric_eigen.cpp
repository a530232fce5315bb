#include "graphlace/linalg/symmetric_eigen.hpp"

#include <Eigen/Eigenvalues>
#include <stdexcept>

#include "graphlace/base/eigen.hpp"

namespace graphlace {

template <class T>
void symmetric_eigen(Input<double> matrix, double* values, MatrixView<T> vectors) {
  if (matrix.rows == 0) return;
  if (!as_eigen(matrix).allFinite()) throw std::overflow_error("the matrix is not finite");
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver{Eigen::MatrixXd(as_eigen(matrix))};
  if (solver.info() != Eigen::Success) throw std::runtime_error("the eigensolver did not converge");
  as_array(values, matrix.rows) = solver.eigenvalues().reverse().transpose();
  as_eigen(vectors) = solver.eigenvectors().rowwise().reverse().template cast<T>();
}

template void symmetric_eigen(Input<double>, double*, MatrixView<float>);
template void symmetric_eigen(Input<double>, double*, MatrixView<double>);

}  // namespace graphlace
