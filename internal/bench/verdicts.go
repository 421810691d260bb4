package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"text/tabwriter"

	"github.com/nabla/nabla/nn"
	"github.com/nabla/nabla/oracle"
)

// verdicts prints how often each checker is wrong, on the networks in a file or on drawn ones.
func verdicts(pythonPath, file string) error {
	networks, err := readNetworks(file)
	if err != nil {
		return err
	}
	said := map[string][]oracle.Verdict{}
	if err := askPeers(pythonPath, "verdicts", bytes.NewReader(must(json.Marshal(networks))), &said); err != nil {
		return err
	}
	checkers := append([]string{"nabla"}, slices.Sorted(maps.Keys(said))...)
	right := 0
	for _, n := range networks {
		if said["nabla"] = append(said["nabla"], n.check()); n.Bug == "" {
			right++
		}
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "Checker\tFalse alarms, of %d\tMissed bugs, of %d\tInconclusive, of %d\n", right, len(networks)-right, len(networks))
	for _, checker := range checkers {
		var alarms, missed, open float64
		for i, verdict := range said[checker] {
			switch wrong := networks[i].Bug != ""; {
			case verdict == oracle.Inconclusive:
				open += 100 / float64(len(networks))
			case verdict == oracle.Fail && !wrong:
				alarms += 100 / float64(right)
			case verdict == oracle.Pass && wrong:
				missed += 100 / float64(len(networks)-right)
			}
		}
		fmt.Fprintf(table, "%s\t%.1f%%\t%.1f%%\t%.1f%%\n", checker, alarms, missed, open)
	}
	return table.Flush()
}

func readNetworks(file string) (networks []network, err error) {
	if file == "" {
		return drawNetworks(20), nil
	}
	text, err := os.ReadFile(file)
	for decoder := json.NewDecoder(bytes.NewReader(text)); err == nil && decoder.More(); {
		networks = append(networks, network{})
		err = decoder.Decode(&networks[len(networks)-1])
	}
	return networks, err
}

// check gives the black box nothing but the function and the tensors' shapes.
func (n network) check() oracle.Verdict {
	net := must(layout.Network(nn.Dense{Activations: n.Activations, Loss: nn.SquaredError, L2: n.L2}, n.Weights, n.Biases))
	c := net.Case(must(layout.Matrix("x", n.X)), must(layout.Matrix("y", n.Y)))
	settings := &oracle.Settings{}
	for _, param := range net.Params {
		settings.Tensors = append(settings.Tensors, oracle.Tensor{Name: param.Name, Shape: param.Shape})
	}
	loss := func(x []float64) float64 {
		for _, param := range net.Params {
			x = x[copy(param.Data, x):]
		}
		return must(c.Forward())[0].Data[0] + n.Offset
	}
	return must(oracle.Check(loss, flat(net.Params), flat(must(layout.Params(n.GradWeights, n.GradBiases))), settings)).Verdict
}
