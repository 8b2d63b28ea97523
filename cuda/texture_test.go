package cuda_test

import (
	"errors"
	"image"
	"image/color"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/x448/float16"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/internal/dtype"
)

func texture[T dtype.Element](t *testing.T, s *cuda.Stream, sampling cuda.Sampling, values []T, shape ...int) *cuda.Texture {
	tex := owned(s.Device().NewTexture(cuda.TexelFormat{DType: dtype.For[T](), Shape: shape}, sampling))(t)
	require.NoError(t, cuda.UploadTexels(s, tex.Array(), cuda.Box{}, values))
	return tex
}

// sample reads at x, y and z, as far as they are given.
func sample(t *testing.T, s *cuda.Stream, tex *cuda.Texture, at ...any) float32 {
	out := buffer(t, s, float32(-99))
	name := []string{1: "sample1", 2: "sample2", 3: "sample3"}[len(at)]
	require.NoError(t, kernel(t, name).Launch(s, one, append([]any{out, tex}, at...)...))
	return read[float32](t, s, out.Memory)[0]
}

func TestAddressModesAndFilters(t *testing.T) {
	_, s := start(t)
	mode := func(m cuda.AddressMode) []cuda.AddressMode { return []cuda.AddressMode{m} }
	for name, c := range map[string]struct {
		sampling cuda.Sampling
		want     map[float32]float32
	}{
		"border":   {cuda.Sampling{}, map[float32]float32{-0.5: 0, 0.5: 10, 1.9: 20, 4.5: 0}},
		"colour":   {cuda.Sampling{BorderColor: [4]float32{7}}, map[float32]float32{-0.5: 7, 3.5: 40}},
		"clamp":    {cuda.Sampling{Address: mode(cuda.Clamp)}, map[float32]float32{-3: 10, 9: 40}},
		"wrap":     {cuda.Sampling{Address: mode(cuda.Wrap), NormalizedCoordinates: true}, map[float32]float32{0.375: 20, 1.125: 10, -0.125: 40}},
		"mirror":   {cuda.Sampling{Address: mode(cuda.Mirror), NormalizedCoordinates: true}, map[float32]float32{1.125: 40, -0.375: 20}},
		"linear":   {cuda.Sampling{Linear: true}, map[float32]float32{1.5: 20, 1.75: 22.5, 0: 5}},
		"relative": {cuda.Sampling{NormalizedCoordinates: true}, map[float32]float32{0.625: 30, 1.125: 0}},
	} {
		tex := texture(t, s, c.sampling, []float32{10, 20, 30, 40}, 4)
		for x, want := range c.want {
			assert.InDelta(t, want, sample(t, s, tex, x), 10.0/256, "%s at %v", name, x)
		}
	}
}

func TestTextureAxesAndTypes(t *testing.T) {
	_, s := start(t)
	values := []float32{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}
	plane := texture(t, s, cuda.Sampling{Address: []cuda.AddressMode{cuda.Border, cuda.Clamp}}, values, 3, 4)
	assert.Equal(t, []float32{7, 8, 0}, []float32{sample(t, s, plane, 2.5, 1.5), sample(t, s, plane, 9, 1.5), sample(t, s, plane, 0.5, 9)})
	volume := texture(t, s, cuda.Sampling{Linear: true}, values, 2, 2, 3)
	assert.InDelta(t, 9, sample(t, s, volume, 2.5, 1.5, 1), 6.0/256)

	halves := texture(t, s, cuda.Sampling{}, []float16.Float16{float16.Fromfloat32(1.5)}, 1)
	assert.Equal(t, float32(1.5), sample(t, s, halves, 0.5))
	bytes := texture(t, s, cuda.Sampling{NormalizedValues: true}, []uint8{51, 255}, 2)
	assert.InDelta(t, 0.2, sample(t, s, bytes, 0.5), 1e-4)

	integers, out := texture(t, s, cuda.Sampling{BorderColor: [4]float32{-7}}, []int16{-300, 5}, 2), buffer(t, s, int32(0))
	for x, want := range map[float32]int32{0.5: -300, 2.5: -7} {
		require.NoError(t, kernel(t, "sample_int").Launch(s, one, out, integers, x))
		assert.Equal(t, []int32{want}, read[int32](t, s, out.Memory), "at %v", x)
	}
}

func TestBoxesOfTexels(t *testing.T) {
	d, s := start(t)
	a := owned(d.NewTexelArray(cuda.TexelFormat{DType: cuda.Int16, Shape: []int{2, 2, 3}, Channels: 2}))(t)
	require.NoError(t, cuda.UploadTexels(s, a, cuda.Box{}, make([]int16, 24)))
	patch := buffer(t, s, int16(-1), -1, 1, 2, 3, 4)
	patch.Offset, patch.Shape, patch.Strides = 2, []int{1, 1, 2, 2}, nil
	delay(t, s)
	require.NoError(t, s.CopyToTexels(a, cuda.Box{Origin: []int{1, 0, 1}, Shape: []int{1, 1, 2}}, patch))
	got := make([]int16, 12)
	require.NoError(t, cuda.DownloadTexels(nil, got, a, cuda.Box{Origin: []int{1, 0, 0}}))
	assert.Equal(t, []int16{0, 0, 1, 2, 3, 4, 0, 0, 0, 0, 0, 0}, got)

	column := cuda.Box{Origin: []int{0, 0, 2}, Shape: []int{2, 1, 1}}
	pinned := cuda.View{Memory: must(s.AllocPinned(8))(t), DType: cuda.Int16, Shape: []int{2, 1, 1, 2}}
	defer pinned.Memory.Free()
	require.NoError(t, s.CopyFromTexels(pinned, a, column))
	assert.Equal(t, []int16{0, 0, 3, 4}, must(cuda.PinnedSlice[int16](pinned.Memory))(t))

	assert.ErrorIs(t, s.CopyToTexels(a, column, patch), cuda.ErrShape)
	assert.ErrorIs(t, cuda.UploadTexels(s, a, column, make([]int16, 3)), cuda.ErrShape)
	assert.ErrorIs(t, cuda.UploadTexels(s, a, cuda.Box{Origin: []int{0}}, got), cuda.ErrShape)
	assert.ErrorIs(t, cuda.UploadTexels(s, a, column, make([]uint16, 4)), cuda.ErrDType)
	assert.ErrorIs(t, s.CopyToTexels(a, cuda.Box{Origin: []int{0, 0, 2}, Shape: []int{1, 1, 2}}, patch), cuda.ErrIndex)
	assert.NoError(t, cuda.UploadTexels(s, a, cuda.Box{Origin: []int{2, 0, 0}}, []int16{}))
}

func TestImageTextures(t *testing.T) {
	_, s := start(t)
	picture, grey := image.NewNRGBA(image.Rect(5, 5, 8, 7)), image.NewGray(image.Rect(0, 0, 2, 2))
	picture.Set(7, 6, color.NRGBA{R: 255, G: 102, B: 51, A: 1})
	grey.Set(0, 1, color.Gray{Y: 51})
	out := buffer(t, s, make([]float32, 4)...)
	require.NoError(t, kernel(t, "sample_color").Launch(s, one, out, owned(s.NewImageTexture(picture, cuda.Sampling{}))(t), 2.5, 1.5))
	assert.InDeltaSlice(t, []float32{1, 0.4, 0.2, 1.0 / 255}, read[float32](t, s, out.Memory), 1e-4)
	assert.InDelta(t, 0.1, sample(t, s, owned(s.NewImageTexture(grey, cuda.Sampling{Linear: true}))(t), 0.5, 1), 0.2/256)
}

func TestWhatCUDAWouldChangeIsRefused(t *testing.T) {
	d, _ := start(t)
	for element, samplings := range map[cuda.DType][]cuda.Sampling{
		cuda.Float32: {
			{Address: []cuda.AddressMode{cuda.Wrap}}, {Address: []cuda.AddressMode{cuda.Mirror}}, {NormalizedValues: true},
			{Address: []cuda.AddressMode{9}}, {Address: []cuda.AddressMode{cuda.Clamp, cuda.Clamp}},
		},
		cuda.Int32: {{Linear: true}, {NormalizedValues: true}, {BorderColor: [4]float32{0.5}}},
		cuda.Uint8: {{Linear: true}, {BorderColor: [4]float32{256}}, {NormalizedValues: true, BorderColor: [4]float32{-1}}},
	} {
		for _, sampling := range samplings {
			_, err := d.NewTexture(cuda.TexelFormat{DType: element, Shape: []int{4}}, sampling)
			assert.ErrorIs(t, err, cuda.ErrValue, "%v %+v", element, sampling)
		}
	}
	for class, format := range map[error]cuda.TexelFormat{
		cuda.ErrDType: {DType: cuda.Float64, Shape: []int{4}},
		cuda.ErrShape: {DType: cuda.Float32, Shape: []int{4, 0}},
		cuda.ErrValue: {DType: cuda.Float32, Shape: []int{4}, Channels: 3},
	} {
		_, err := d.NewTexelArray(format)
		assert.ErrorIs(t, err, class)
	}
}

func TestTexturesAreOrderedAndKeptLikeMemory(t *testing.T) {
	d, s := start(t)
	tex, out := texture(t, s, cuda.Sampling{}, []float32{1}, 1), buffer(t, s, float32(0))
	assert.Same(t, d, tex.Device())
	assert.Equal(t, float32(1), sample(t, s, tex, 0.5))
	delay(t, s)
	require.NoError(t, cuda.UploadTexels(s, tex.Array(), cuda.Box{}, []float32{2}))
	assert.Equal(t, float32(2), sample(t, nil, tex, 0.5))

	g := capture(t, s, func(c *cuda.Stream) error {
		return errors.Join(cuda.UploadTexels(c, tex.Array(), cuda.Box{}, []float32{3}), kernel(t, "sample1").Launch(c, one, out, tex, 0.5))
	})
	require.NoError(t, tex.Close())
	assert.ErrorIs(t, kernel(t, "sample1").Launch(s, one, out, tex, 0.5), cuda.ErrFreed)
	require.NoError(t, g.Launch(s))
	assert.Equal(t, []float32{3}, read[float32](t, s, out.Memory))
}
