package conform

var sortingOps = map[string]adapter{}
