package lang

import "holdout/schemas/value"

func keys(a []Val) value.V {
	var names []value.V
	for name := range a[0].Members {
		names = append(names, value.Text(name))
	}
	return value.List(names...)
}

func values(a []Val) value.V {
	var items []value.V
	for _, item := range a[0].Members {
		items = append(items, item)
	}
	return value.List(items...)
}

// keyed makes an object of a list of names and a list of values. Of a repeated name the last value counts.
func keyed(_ *Scope, a []Val) Val {
	var (
		names []string
		items []value.V
	)
	given, places := a[1].Each(), map[string]int{}
	for i, name := range a[0].Each() {
		if i >= len(given) {
			break
		}
		if at, repeated := places[name.String()]; repeated {
			items[at] = given[i].V
			continue
		}
		places[name.String()] = len(names)
		names, items = append(names, name.String()), append(items, given[i].V)
	}
	return Plain(value.Object(names, items))
}
