// Package fuzz puts hand-written gradients under test. Each helper is one call
// from a _test.go file, and fails the test with a report that says where the
// gradient is wrong.
//
// [Network] takes a dense network's backward pass, searches random
// architectures, weights and batches, and reports the smallest network on which
// it is wrong, with the name of the bug.
//
// The package's own tests are nabla's main job: they prove the reference right,
// catch each of its broken variants, and fuzz the activations and losses.
package fuzz
