package instances

import (
	"math/rand/v2"
	"strings"
	"testing"

	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"

	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

func randomAnswer(random *rand.Rand) []byte {
	text := func() string {
		return strings.Repeat(string(rune('a'+random.IntN(300))), []int{0, 9, large - 4, 2 * large}[random.IntN(4)])
	}
	result := &pb.ToolResult{StructuredContent: []byte(text()), IsError: random.IntN(2) == 0}
	for range random.IntN(4) {
		result.Content = append(result.Content, []*pb.Content{
			{Kind: &pb.Content_Text{Text: text()}, Meta: []byte(text())},
			{Kind: &pb.Content_Image{Image: &pb.Media{Data: []byte(text()), MimeType: text()}}},
		}[random.IntN(2)])
	}
	encoded, _ := proto.Marshal(&pb.CallToolResponse{Kind: &pb.CallToolResponse_Result{Result: result}})
	return encoded
}

func decode(data []byte) (*sized, error) {
	s := &sized{message: &pb.CallToolResponse{}}
	return s, newCodec().Unmarshal(mem.BufferSlice{mem.SliceBuffer(data[:len(data)/2]), mem.SliceBuffer(data[len(data)/2:])}, s)
}

func TestCodecDecodesAsProtobufDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 400 {
		data := randomAnswer(random)
		switch i % 4 {
		case 1:
			// Two messages in a row are merged.
			data = append(data, randomAnswer(random)...)
		case 2:
			data = data[:random.IntN(len(data))]
		case 3:
			data[random.IntN(len(data))] = 0xff
		}
		want := &pb.CallToolResponse{}
		wantErr := proto.Unmarshal(data, want)
		got, err := decode(data)
		// The message must own its bytes.
		clear(data)
		if (err == nil) != (wantErr == nil) || err == nil && (!proto.Equal(got.message, want) || got.bytes != len(data)) {
			t.Fatalf("message %d differs; the error is %v, want %v", i, err, wantErr)
		}
	}
}
