package film

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/at-wat/ebml-go"
	"github.com/at-wat/ebml-go/webm"
	"golang.org/x/image/riff"
	"golang.org/x/image/webp"
)

const (
	videoTrack     = 1
	videoTrackType = 1
)

// segment has its cues first, so that a player can seek before it has the whole file.
type segment struct {
	Info    webm.Info      `ebml:"Info"`
	Tracks  webm.Tracks    `ebml:"Tracks"`
	Cues    cues           `ebml:"Cues"`
	Cluster []webm.Cluster `ebml:"Cluster"`
}

type cues struct {
	CuePoint []cuePoint `ebml:"CuePoint"`
}

// cuePoint has a position of a fixed size, so that the cues are as long with their positions as without.
type cuePoint struct {
	CueTime           uint64 `ebml:"CueTime"`
	CueTrackPositions struct {
		CueTrack           uint64 `ebml:"CueTrack"`
		CueClusterPosition uint64 `ebml:"CueClusterPosition,size=8"`
	} `ebml:"CueTrackPositions"`
}

// WriteWebM writes the film as a video. It needs no encoder, because a lossy WebP is a key frame of VP8.
func (f Film) WriteWebM(out io.Writer) error {
	if len(f.Frames) == 0 {
		return errors.New("the film has no frame")
	}
	size, err := webp.DecodeConfig(bytes.NewReader(f.Frames[0].Picture))
	if err != nil {
		return fmt.Errorf("the first frame: %w", err)
	}
	track := webm.TrackEntry{
		TrackNumber: videoTrack, TrackUID: videoTrack, TrackType: videoTrackType, CodecID: "V_VP8",
		Video: &webm.Video{PixelWidth: uint64(size.Width), PixelHeight: uint64(size.Height)},
	}
	body := segment{
		Info: webm.Info{
			TimecodeScale: uint64(time.Millisecond), Duration: float64(f.Length().Milliseconds()),
			MuxingApp: "qz", WritingApp: "qz",
		},
		Tracks: webm.Tracks{TrackEntry: []webm.TrackEntry{track}},
	}
	clusters, err := f.clusters()
	if err == nil {
		err = body.addWithCues(clusters)
	}
	if err != nil {
		return err
	}
	return ebml.Marshal(&struct {
		Header  *webm.EBMLHeader `ebml:"EBML"`
		Segment segment          `ebml:"Segment"`
	}{webm.DefaultEBMLHeader, body}, out)
}

// clusters returns a cluster for each frame.
func (f Film) clusters() (clusters []webm.Cluster, err error) {
	var start uint64
	for at, frame := range f.Frames {
		keyFrame, err := keyFrameIn(frame.Picture)
		if err != nil {
			return nil, fmt.Errorf("frame %d: %w", at+1, err)
		}
		shown := uint64(f.timeShown(at).Milliseconds())
		block := ebml.Block{TrackNumber: videoTrack, Data: [][]byte{keyFrame}}
		group := webm.BlockGroup{BlockDuration: shown, Block: block}
		clusters = append(clusters, webm.Cluster{Timecode: start, BlockGroup: []webm.BlockGroup{group}})
		start += shown
	}
	return clusters, nil
}

func (s *segment) addWithCues(clusters []webm.Cluster) error {
	s.Cues.CuePoint = make([]cuePoint, len(clusters))
	for at, cluster := range clusters {
		s.Cues.CuePoint[at].CueTime, s.Cues.CuePoint[at].CueTrackPositions.CueTrack = cluster.Timecode, videoTrack
	}
	var before bytes.Buffer
	err := ebml.Marshal(s, &before)
	position := before.Len()
	for at, cluster := range clusters {
		s.Cues.CuePoint[at].CueTrackPositions.CueClusterPosition = uint64(position)
		before.Reset()
		err = errors.Join(err, ebml.Marshal(&struct{ Cluster webm.Cluster }{cluster}, &before))
		position += before.Len()
	}
	s.Cluster = clusters
	return err
}

// keyFrameIn returns the VP8 data of a WebP.
func keyFrameIn(picture []byte) ([]byte, error) {
	_, chunks, err := riff.NewReader(bytes.NewReader(picture))
	for err == nil {
		var id riff.FourCC
		var data io.Reader
		if id, _, data, err = chunks.Next(); err == nil && string(id[:]) == "VP8 " {
			return io.ReadAll(data)
		}
	}
	return nil, fmt.Errorf("it is no lossy WebP: %w", err)
}
