//go:build linux && !amd64

package sandbox

// Newer architectures have none of amd64's older calls.
var forbiddenHere []uint32

func rulesHere(bool) []rule { return nil }
