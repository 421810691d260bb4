package sandbox

// Layers says which kinds of confinement hold.
type Layers struct{}
