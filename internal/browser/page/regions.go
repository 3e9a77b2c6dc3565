package page

// NameRegions mentions the element that fills each region of the page, or gives "" where none does.
var NameRegions = command[[]Rect, []string]("nameRegions")
