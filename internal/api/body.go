package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const (
	// smallBodyBytes is the limit of every body but a snapshot.
	smallBodyBytes = 64 << 10
	// hugeBody can hold enough entries to cost as much as the largest body, so it is charged as one.
	hugeBody = 64 << 20
	// leastObjectBytes is what each object is charged at the least: a little under
	// its usual length, since one of a bare id costs about as much memory as any other.
	leastObjectBytes = 64
	// firstBuffer is for a body of unknown length.
	firstBuffer = 16 << 10
	// usualRatio is a little over how much a snapshot shrinks.
	usualRatio = 16
	// These are the windows of `zstd -19`, and the largest that `zstd -d` accepts.
	usualWindow, largestWindow = 8 << 20, 128 << 20
)

// body is a request's content. Each buffer is paid for from the budget before it is made.
type body struct {
	// json is the content after decompression, and zstd is what was sent if that was zstd.
	json, zstd []byte

	limit, held int64
	// share is nil for a small body.
	share *share
}

// readSnapshot reads a large body, and charges it to share.
func (s *Server) readSnapshot(r *http.Request, share *share) (*body, error) {
	b := &body{limit: s.limits.BodyBytes, share: share}
	if err := b.read(r); err != nil {
		return nil, err
	}
	return b, b.hold(r.Context(), max(b.held, leastObjectBytes*int64(bytes.Count(b.json, []byte("{")))))
}

func readSmallBody(r *http.Request) ([]byte, error) {
	b := &body{limit: smallBodyBytes}
	err := b.read(r)
	return b.json, err
}

// hold makes the body's part of the budget this many bytes.
func (b *body) hold(ctx context.Context, total int64) error {
	if b.share == nil {
		return nil
	}
	if total >= hugeBody {
		total = max(total, min(b.limit, DefaultBodyBytes))
	}
	b.held = total
	return b.share.hold(ctx, total)
}

func (b *body) read(r *http.Request) error {
	encoding := strings.ToLower(strings.Join(r.Header.Values("Content-Encoding"), ", "))
	var expand func(context.Context, []byte) error
	switch encoding {
	case "", "identity":
	case "gzip", "x-gzip":
		expand = b.expandGzip
	case "zstd":
		expand = b.expandZstd
	default:
		return refuse(http.StatusUnsupportedMediaType, "the Content-Encoding %.40q is not supported: use gzip, zstd or none", encoding)
	}
	if r.ContentLength > b.limit {
		return b.tooLarge()
	}
	if r.Body == nil {
		return nil
	}
	sent, err := b.receive(r)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return refuse(http.StatusRequestTimeout, "the body did not arrive in time")
	case err != nil && refusalFor(err) == nil:
		return refuse(http.StatusBadRequest, "the body was cut short: %v", err)
	case err != nil || expand == nil:
		b.json = sent
		return err
	}
	err = expand(r.Context(), sent)
	if err != nil && refusalFor(err) == nil {
		return refuse(http.StatusBadRequest, "the body is not valid %s: %v", encoding, err)
	}
	return err
}

// receive pays for a small snapshot as it arrives, so that uploads that never begin cannot use up what is kept for those.
func (b *body) receive(r *http.Request) ([]byte, error) {
	if b.share == nil {
		return b.readAll(r.Context(), r.Body, r.ContentLength, r.ContentLength)
	}
	first := r.ContentLength
	if b.share.budget.isSmall(first) {
		first = min(first, firstBuffer)
	}
	defer b.share.rest()
	return b.readAll(r.Context(), b.share.watchUpload(r.Body), first, r.ContentLength)
}

func (b *body) tooLarge() error {
	return refuse(http.StatusRequestEntityTooLarge, "the body is over the limit of %d bytes, which holds before and after decompression", b.limit)
}

// readAll reads to the end into a buffer that starts at size, if that is above 0, and doubles
// up to the stated length, if that is. One spare byte shows the end without a larger buffer.
func (b *body) readAll(ctx context.Context, from io.Reader, size, stated int64) ([]byte, error) {
	var data []byte
	before := b.held
	if size <= 0 {
		size = firstBuffer
	}
	for ; ; size *= 2 {
		if int64(len(data)) <= stated && stated > 0 {
			size = min(size, stated)
		}
		size = min(size, b.limit)
		if err := b.hold(ctx, before+size); err != nil {
			return nil, err
		}
		data = append(make([]byte, 0, size+1), data...)
		for len(data) < cap(data) {
			count, err := from.Read(data[len(data):cap(data)])
			data = data[:len(data)+count]
			if int64(len(data)) > b.limit {
				return nil, b.tooLarge()
			}
			if err == io.EOF {
				return data, nil
			}
			if err != nil {
				return nil, err
			}
		}
	}
}

func (b *body) expandGzip(ctx context.Context, sent []byte) error {
	reader, err := gzip.NewReader(bytes.NewReader(sent))
	if err != nil {
		return err
	}
	// The trailer states the length. It is believed as far as deflate can shrink.
	const bestRatio = 1032
	stated := int64(binary.LittleEndian.Uint32(sent[len(sent)-4:]))
	b.json, err = b.readAll(ctx, reader, min(stated, bestRatio*int64(len(sent))), 0)
	return err
}

func (b *body) expandZstd(ctx context.Context, sent []byte) error {
	var header zstd.Header
	if err := header.Decode(sent); err != nil {
		return err
	}
	if header.FrameContentSize > uint64(b.limit) {
		return b.tooLarge()
	}
	// The header is the first frame's. A later one may be no hungrier, or else is refused.
	window := header.WindowSize
	if header.SingleSegment {
		window = header.FrameContentSize
	}
	if window > max(largestWindow, header.FrameContentSize) {
		return refuse(http.StatusRequestEntityTooLarge, "the zstd window is over the limit of %d bytes", largestWindow)
	}
	if err := b.hold(ctx, b.held+int64(window)); err != nil {
		return err
	}
	reader, err := zstd.NewReader(bytes.NewReader(sent), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(max(window, usualWindow)))
	if err != nil {
		return err
	}
	defer reader.Close()
	b.zstd = sent
	b.json, err = b.readAll(ctx, reader, cmp.Or(int64(header.FrameContentSize), usualRatio*int64(len(sent))), 0)
	return err
}
