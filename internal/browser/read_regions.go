package browser

import (
	"context"
	"image"

	"qz/internal/browser/page"
)

// ElementsIn mentions the element in each region of a tab's last screenshot. A mention is empty where qz cannot tell.
func ElementsIn(ctx context.Context, t *Tab, regions []image.Rectangle) []string {
	ctx, done := t.begin(ctx)
	defer done()
	mentions, shot := make([]string, len(regions)), t.lastShot
	// An unrolled pane has been rolled up again, so its elements are no longer where the picture has them.
	if len(regions) == 0 || shot == nil || shot.pane != nil || shot.document != t.navState().documents {
		return mentions
	}
	boxes := make([]Rect, len(regions))
	for at, region := range regions {
		boxes[at] = Rect{
			X:      shot.region.X + float64(region.Min.X)/shot.scale,
			Y:      shot.region.Y + float64(region.Min.Y)/shot.scale,
			Width:  float64(region.Dx()) / shot.scale,
			Height: float64(region.Dy()) / shot.scale,
		}
	}
	if main, err := t.mainDocument(ctx); err == nil {
		named, _ := page.NameRegions(ctx, main, boxes)
		for at, mention := range named {
			mentions[at] = t.withHandles(mention)
		}
	}
	return mentions
}
