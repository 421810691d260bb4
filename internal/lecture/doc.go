// Package lecture holds the experiments of a lecture on backpropagation, with
// their data: one sample worked through a 2-2-1 network, a board of
// advertisements to find the frauds in, three levels of homework, and a
// textbook's code with three bugs.
//
// Each experiment returns plain values. The command prints them, package plots
// draws them, and the goldens pin them.
package lecture
