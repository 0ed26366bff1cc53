package grpcadapter_test

import (
	"context"
	"testing"

	"github.com/mcpfront/mcpfront/backends/adapter"
	"github.com/mcpfront/mcpfront/backends/grpcadapter"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func TestPolicySeesOneSpellingOfAMessage(t *testing.T) {
	t.Parallel()
	address, audit := testenv.Address(t), fronttest.NewLog(t)
	startShop(t, address, []string{"bank.Bank"})
	adapted, err := grpcadapter.New("bank", grpcadapter.Config{Target: address}, adapter.Options{Logger: fronttest.NewLog(t).Logger()})
	fronttest.Check(t, err)
	bank := fronttest.Adapt(t, adapted, frontend.Config{Audit: audit.Logger(), AuditArguments: true})
	under := func(p frontend.Policy) {
		fronttest.Check(t, bank.Replica.Reload(frontend.Config{Policies: []frontend.Policy{p}}))
		if warnings := bank.Replica.Status().Warnings; len(warnings) > 0 {
			t.Error(warnings)
		}
	}
	const pay = "Bank_Pay"

	for rule, calls := range map[string][]string{
		// The first call is allowed, and the others are refused.
		"arguments.amount_cents <= 100":                           {`{"amountCents":"100"}`, `{"amountCents":"101"}`, `{"amount_cents":101}`},
		"arguments.amountCents != 9007199254740993":               {`{"amount_cents":"9007199254740992"}`, `{"amount_cents":"9007199254740993"}`},
		"!has(arguments.account_id)":                              {`{}`, `{"acct":"a"}`, `{"account_id":"a"}`},
		"arguments.mode != 'FORCE'":                               {`{"mode":0}`, `{"mode":1}`, `{"mode":1e0}`, `{"mode":"HARD"}`},
		"arguments.key != '+/8='":                                 {`{"key":"aGk"}`, `{"key":"-_8"}`, `{"key":"+/\n9="}`},
		"string(base64.decode(arguments.key)).startsWith('/app')": {`{"key":"L2FwcC94"}`, `{"key":"L2V0Yw=="}`},
		"arguments.extra_fees.all(f, f.fee_rate < 1)":             {`{"extraFees":[{"feeRate":"0.5"}]}`, `{"extra_fees":[{"fee_rate":"2"}]}`},
	} {
		under(frontend.Policy{Require: rule})
		bank.Succeeds(pay, calls[0])
		for _, arguments := range calls[1:] {
			bank.Fails(pay, arguments, "does not allow it")
		}
	}
	bank.Fails(pay, `{"amountCents":1,"amount_cents":101}`, "are one field")
	under(frontend.Policy{Require: "!('22' in arguments.ports)"})
	bank.Succeeds(pay, `{"ports":{"-1":"a"}}`)
	bank.Fails(pay, `{"ports":{"022":"a"}}`, "plain digits")
	bank.Fails(pay, `{"extraFees":[{"feeRate":"2 x"}]}`, "extraFees.0.feeRate", "not a number")

	under(frontend.Policy{Set: map[string]string{"account_id": "'mine'"}, Guard: &frontend.Guard{
		Checks: []string{"call"}, Func: func(_ context.Context, seen frontend.Inspection) (frontend.Verdict, error) {
			return frontend.Verdict{Allow: string(seen.Arguments) == `{"amountCents":5,"mode":"FORCE","pin":"hunter2","acct":"mine"}`}, nil
		},
	}})
	bank.Replica.Send("tools/list", "").Answer().Has(`"amountCents":{"type":"string","pattern":"^-?[0-9]+$"},"mode"`)
	bank.Succeeds(pay, `{"amount_cents":"5","mode":1,"pin":"hunter2"}`, `"acct":"mine"`)
	bank.Fails(pay, `{"acct":"yours"}`, "leave it out")
	bank.Fails(pay, `{"account_id":"yours"}`, "leave it out")
	fronttest.Lacks(t, audit.String(), "hunter2")
}
