// Package nn holds the reference for dense networks and its deliberately
// broken variants.
//
// A [Network] is a [Dense] (what is computed) with its parameters. Samples are
// rows, so a layer is Z = A·W + b with W of shape inputs × units. A [Pass]
// runs it forward and backward, and [Network.Train] descends.
//
// Backpropagation is written once, as a few named steps. A [Bug] replaces one
// of them at some [Place], so bugs combine and the reference never asks
// whether it is broken. [Dense.Variants] lists them.
//
// [Op] and [Case] are what the rest of nabla sees of a computation, whether it
// is a dense network or one of the layers in package layer.
package nn
