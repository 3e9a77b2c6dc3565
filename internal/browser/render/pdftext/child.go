package pdftext

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/klippa-app/go-pdfium"
	pdfiumerrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const (
	childWord = "pdf-text"
	// memoryPages of 64 KiB are 512 MiB.
	memoryPages = 8192
	// compileCost is how many times longer it takes to compile PDFium than to start it in the interpreter.
	compileCost = 10
)

// ServeIfChild reads a PDF and never returns, if Extract started this process. A program that uses Extract calls it
// first.
func ServeIfChild() {
	if len(os.Args) != 4 || os.Args[1] != childWord {
		return
	}
	size, _ := strconv.Atoi(os.Args[2])
	file := make([]byte, size)
	if _, err := io.ReadFull(os.Stdin, file); err != nil {
		os.Exit(1)
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	lines := json.NewEncoder(os.Stdout)
	readPages(file, os.Args[3], func(next report) { _ = lines.Encode(next) })
	os.Exit(0)
}

// readPages interprets PDFium unless its compiled code is in the cache. For a long file it compiles it meanwhile.
func readPages(file []byte, cache string, send func(report)) {
	cached, _ := filepath.Glob(filepath.Join(cache, "wazero-*", "*"))
	cached = slices.DeleteFunc(cached, func(name string) bool { return filepath.Ext(name) == ".tmp" })
	wantsCompiled, began := cache != "" && len(cached) > 0, time.Now()
	opened, err := open(file, cache, wantsCompiled)
	if errors.Is(err, pdfiumerrors.ErrPassword) || errors.Is(err, pdfiumerrors.ErrSecurity) {
		send(report{Outcome: locked})
		return
	} else if err != nil {
		send(report{Outcome: damaged})
		return
	}
	send(report{Pages: opened.pages})
	compileTime, last := compileCost*time.Since(began), min(opened.pages, mostPages)
	compiled := make(chan *reader, 1)
	for index := range last {
		select {
		case opened = <-compiled:
		default:
		}
		began = time.Now()
		send(opened.page(index))
		// The first page also loads the fonts, so it says little about the rest.
		if !wantsCompiled && index > 0 && time.Since(began)*time.Duration(last-index-1) > compileTime {
			wantsCompiled = true
			go func() {
				if faster, err := open(file, cache, true); err == nil {
					compiled <- faster
				}
			}()
		}
	}
}

// reader is an open PDF.
type reader struct {
	pdfium.Pdfium
	document references.FPDF_DOCUMENT
	pages    int
}

func open(file []byte, cache string, compile bool) (*reader, error) {
	config := wazero.NewRuntimeConfigInterpreter()
	if compile {
		config = wazero.NewRuntimeConfig()
	}
	if compile && cache != "" {
		if kept, err := wazero.NewCompilationCacheWithDir(cache); err == nil {
			config = config.WithCompilationCache(kept)
		}
	}
	config = config.WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling)
	pool, err := webassembly.Init(webassembly.Config{
		Context:       experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0)),
		MaxTotal:      1,
		RuntimeConfig: config.WithMemoryLimitPages(memoryPages),
		// Without this, PDFium would see every file of the computer.
		FSConfig: wazero.NewFSConfig(),
		Stdout:   io.Discard,
		Stderr:   io.Discard,
	})
	if err != nil {
		return nil, err
	}
	instance, err := pool.GetInstance(time.Minute)
	if err != nil {
		return nil, err
	}
	opened, err := instance.OpenDocument(&requests.OpenDocument{File: &file})
	if err != nil {
		return nil, err
	}
	count, err := instance.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return nil, err
	}
	return &reader{Pdfium: instance, document: opened.Document, pages: count.PageCount}, nil
}
