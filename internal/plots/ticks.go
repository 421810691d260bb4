package plots

import (
	"fmt"
	"math"

	"gonum.org/v1/plot"
)

// roundTicks marks up to eight multiples of 1, 2 or 5 times a power of ten.
// The default would mark a loss at 0.32, 0.44 and 0.56.
func roundTicks(low, high float64) (ticks []plot.Tick) {
	least := (high - low) / 8
	step := math.Pow(10, math.Ceil(math.Log10(least)))
	switch {
	case step/5 > least:
		step /= 5
	case step/2 > least:
		step /= 2
	}
	for i := int(math.Ceil(low / step)); float64(i)*step <= high; i++ {
		ticks = append(ticks, plot.Tick{Value: float64(i) * step, Label: fmt.Sprintf("%.6g", float64(i)*step)})
	}
	return ticks
}

// logarithmic makes a log axis that is marked at the given multiples of each
// power of ten, or, if it is long, at the odd powers.
func logarithmic(axis *plot.Axis, multiples ...float64) {
	axis.Scale = plot.LogScale{}
	axis.Tick.Marker = plot.TickerFunc(func(low, high float64) (ticks []plot.Tick) {
		long := high > 1e6*low
		for power := int(math.Floor(math.Log10(low))); math.Pow10(power) <= high; power++ {
			for _, multiple := range multiples {
				switch v := multiple * math.Pow10(power); {
				case v < low || v > high: // plot would leave room for its label
				case !long:
					ticks = append(ticks, plot.Tick{Value: v, Label: fmt.Sprintf("%.6g", v)})
				case power%2 != 0:
					ticks = append(ticks, plot.Tick{Value: v, Label: fmt.Sprintf("%ge%d", multiple, power)})
				}
			}
		}
		return ticks
	})
}
