package twin

// ScanOnly makes a program's lists do without indexes.
func (p *Program) ScanOnly() { p.scanOnly = true }
