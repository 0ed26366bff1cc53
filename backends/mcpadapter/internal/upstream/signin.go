package upstream

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/backends/mcpadapter/internal/rpc"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// A server of 2025-11-25 refuses a request with this code until the user has visited a URL, most often to sign in.
const codeSignIn = -32042

// signInKey starts the key of each such URL among the requests for input.
const signInKey = "mcpfront/visit-"

type visit struct {
	Mode    string `json:"mode"`
	ID      string `json:"elicitationId"`
	URL     string `json:"url"`
	Message string `json:"message"`
}

// askToSignIn turns the server's refusal into requests for input. They have no state, since the next round
// is simply the same request again. A client that cannot be sent to a URL gets the URLs as text.
func askToSignIn(refusal *rpc.Error, client clientCapabilities) error {
	var data struct {
		Visits []visit `json:"elicitations"`
	}
	if json.Unmarshal(refusal.Data, &data, rpc.Verbatim) != nil || len(data.Visits) == 0 {
		return refusal
	}
	requests, lines := map[string]*question{}, []string{refusal.Message}
	for i, v := range data.Visits {
		v.Mode, v.ID = "url", cmp.Or(v.ID, rand.Text())
		encoded, _ := json.Marshal(v) // Its strings were decoded from JSON.
		requests[fmt.Sprint(signInKey, i)] = &question{Method: methodElicit, Params: encoded}
		lines = append(lines, strings.TrimSpace(v.Message+" "+v.URL))
	}
	if !client.canElicit(true) {
		return public("%s\nAsk the user to open that, and then try again.", strings.Join(lines, "\n"))
	}
	encoded, _ := json.Marshal(requests, json.Deterministic(true)) // Its values were encoded above.
	return inputRequired(encoded, nil)
}

// declinedSignIn returns an error if a round says that the user will not visit the server's URL. The server would only ask again.
func declinedSignIn(round *pb.Call) error {
	var answers map[string]struct {
		Action string `json:"action"`
	}
	if responses := jsontext.Value(round.GetInputResponses()); len(responses) > 0 {
		_ = json.Unmarshal(responses, &answers, rpc.Verbatim) // What cannot be read declines nothing.
	}
	for key, answer := range answers {
		if strings.HasPrefix(key, signInKey) && answer.Action != "accept" {
			return public("the call did not run: the server needs the user to open a link, and the user did not")
		}
	}
	return nil
}
