package browser

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"qz/internal/browser/engine"
	"qz/internal/browser/page"
	"qz/internal/fault"
	"qz/internal/words"
)

// upload gives files to a file field, or to the chooser that a click on the element opens.
func (r *run) upload(ctx context.Context, step Step) error {
	var found field
	err := r.tab.retry(ctx, func() (err error) {
		found, err = r.resolveField(ctx, step)
		if err == nil && slices.Contains(found.element.States, "disabled") {
			return notYet{fault.New(fault.ElementDisabled, "%s is disabled.", found.element.mention)}
		}
		return err
	})
	if err != nil {
		return err
	}
	element := found.element
	r.use(element, "")
	if found.Kind == page.FileField {
		err = r.uploadToField(ctx, element, step.Files)
	} else {
		err = r.uploadByChooser(ctx, element, step.Files)
	}
	if err != nil {
		return err
	}
	names := make([]string, len(step.Files))
	for i, path := range step.Files {
		names[i] = words.Quote(filepath.Base(path))
	}
	// Uploaders empty their field once they have read it, so the receipt's changes are the only evidence.
	r.did("Gave %s to %s.", strings.Join(names, ", "), element.mention)
	return r.settleAndPaint(ctx, element.doc)
}

func tooManyFiles(element *Element, files []string) error {
	return fault.New(fault.InvalidArguments, "%s takes one file, not %d.", element.mention, len(files))
}

func (r *run) uploadToField(ctx context.Context, element *Element, files []string) error {
	if len(files) > 1 && !slices.Contains(element.States, "multiple") {
		return tooManyFiles(element, files)
	}
	if err := r.watch(ctx, nil); err != nil {
		return err
	}
	r.delivery.markSent()
	return element.doc.SendAbout(ctx, element.ref, "DOM.setFileInputFiles", engine.Params{"files": files}, nil)
}

func (r *run) uploadByChooser(ctx context.Context, element *Element, files []string) error {
	r.tab.takeChooser()
	err := r.delivery.withMore(func() error {
		_, err := r.click(ctx, clicking{gesture: leftClick, find: element.itself, paint: true})
		return err
	})
	if err != nil {
		return err
	}
	chooser := r.tab.takeChooser()
	if chooser == nil {
		const format = "%s is no file field, and a click on it asked for no file."
		return fault.New(fault.ElementNotFound, format, element.mention).
			Advise(`Try target="css:input[type=file]", which finds a hidden field too.`)
	}
	if len(files) > 1 && !chooser.Multiple {
		return tooManyFiles(element, files)
	}
	return element.doc.guard(ctx, 0, func(ctx context.Context) error {
		params := engine.Params{"files": files, "backendNodeId": chooser.Node}
		return chooser.Session.Send(ctx, "DOM.setFileInputFiles", params, nil)
	})
}
