// Package oracle decides whether a gradient is right.
//
// [Check] takes any function as a black box, measures its rounding noise, and
// estimates derivatives with a bound on their error. [Solve] does the same for
// every entry of an [nn.Case], and [Exact] differentiates a dense network
// exactly; both give a [Solution] against which many answers can be judged.
//
// The result is always a [Report]: pass, fail or inconclusive, tensor by
// tensor, with the worst entries and the pattern of the fault. The method and
// its limits are in docs/oracle.md.
package oracle
