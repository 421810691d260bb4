package nn

import "math"

// A small network spends most of its time in exp, and math.Exp waits on a long
// chain of dependent steps. A table and a short polynomial give the same
// accuracy several times faster.

const (
	tableSize = 128
	ln2High   = 6.93147180369123816490e-01 // 32 bits, so that its multiples are exact
	ln2Low    = math.Ln2 - ln2High
)

// halvings holds 2^(−j/tableSize), and the same less one.
var halvings = func() (table [tableSize][2]float64) {
	for j := range table {
		x := -math.Ln2 * float64(j) / tableSize
		table[j] = [2]float64{math.Exp(x), math.Expm1(x)}
	}
	return table
}()

// decay returns e^−x and e^−x − 1 for x ≥ 0, each to a few units in the last place.
func decay(x float64) (e, eLessOne float64) {
	if !(x < 700) { // the result may be subnormal, or x is NaN
		e = math.Exp(-x)
		return e, e - 1
	}
	k := int(x*(tableSize/math.Ln2) + 0.5)
	r := (float64(k)*(ln2High/tableSize) - x) + float64(k)*(ln2Low/tableSize)
	r2 := r * r
	rest := r + r2*((1.0/2+r*(1.0/6))+r2*(1.0/24+r*(1.0/120)))
	scale := math.Float64frombits((1023 - uint64(k)/tableSize) << 52)
	entry := &halvings[uint64(k)%tableSize]
	e = scale * entry[0]
	return e + e*rest, scale*entry[1] + (scale - 1) + e*rest
}
