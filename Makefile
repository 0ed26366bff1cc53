SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
.DEFAULT_GOAL := help
MAKEFLAGS += --no-print-directory

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
DIST ?= dist
PACKAGES ?= ./...
FUZZTIME ?= 10s
# The released commits, oldest first. "make compat" holds the code against each.
RELEASES ?= a9ecffa096df861e7cd82526f8c3f1ec84f16827
AGAINST ?= $(lastword $(RELEASES))

BUILD_FLAGS = -trimpath -ldflags '-s -w -X main.version=$(VERSION)'
MODULES := . test/bench test/exchange
RACE_PACKAGES := ./subscribe/... ./frontend/... ./internal/... ./backends/mcpadapter/... ./cmd/mcpfront/internal/adapters

# Each is program:conda-forge package. Those missing from PATH go into .tools.
TEST_TOOLS := redis-server:redis-server=8.8.0 nginx:nginx=1.31.1 node:nodejs=26.10.0 \
	helm:kubernetes-helm=4.2.0 kube-apiserver:kubernetes-server=1.34.3 etcd:etcd=3.4.16 \
	prometheus:prometheus=2.34.0
APIDIFF_VERSION := 0.0.0-20261211212107-2c960c75c82f
BUF_VERSION := 1.66.0
GOLANGCI_LINT_VERSION := 2.12.2
PROTOC_GEN_GO_GRPC_VERSION := 1.6.2
export PATH := $(CURDIR)/.tools/env/bin:$(CURDIR)/.tools/go:$(PATH)
# golangci-lint caches findings with their absolute paths, and with -trimpath all clones
# have the same keys. In a shared cache, one clone would get the findings of another's files.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache

.PHONY: help
help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' Makefile

.PHONY: demo
demo: ## Run a frontend with the example backends (ARGS adds flags)
	go build -o bin/ ./cmd/mcpfront
	exec bin/mcpfront demo $(ARGS)

.PHONY: test
# Some tests run "make dist". With its settings, the dependencies are compiled once and not twice.
test: export CGO_ENABLED = 0
test: export GOFLAGS := $(shell go env GOFLAGS) -trimpath
test: ## Run the tests (of PACKAGES), and name any that lack a program
	@$(MAKE) tools WANTED='$(TEST_TOOLS)'
	@export TESTENV_SKIPPED=$$(mktemp); trap 'rm -f "$$TESTENV_SKIPPED"' EXIT; status=0; \
	go test -count=1 $(PACKAGES) || status=$$?; \
	if [ -s "$$TESTENV_SKIPPED" ]; then echo; echo 'Skipped:'; sort -u "$$TESTENV_SKIPPED" | sed 's/^/  /'; fi; \
	exit $$status

.PHONY: race
race: ## Run the concurrent core's tests with the race detector (needs a C compiler)
	@$(MAKE) tools WANTED='$(filter redis-server:% node:%,$(TEST_TOOLS))'
	CGO_ENABLED=1 go test -count=1 -race $(RACE_PACKAGES)

.PHONY: streams
streams: ## Run the fault tests again over each kind of gRPC stream, embedded backends included
	@$(MAKE) tools WANTED='$(filter redis-server:% nginx:% node:%,$(TEST_TOOLS))'
	TESTENV_STREAMS=reused go test -count=1 ./frontend ./test/tasks
	TESTENV_STREAMS=per_call go test -count=1 ./frontend ./test/tasks ./test/conns ./test/fleet

.PHONY: fuzz
fuzz: ## Run each fuzz test (of PACKAGES) for FUZZTIME
	@for folder in $$(go list -f '{{.Dir}}' $(PACKAGES) | sed 's|^$(CURDIR)|.|'); do \
		for name in $$(cat "$$folder"/*.go | sed -n 's/^func \(Fuzz[A-Za-z0-9_]*\)(.*/\1/p'); do \
			echo "$$folder: $$name"; go test -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) "$$folder"; \
		done; \
	done

.PHONY: bench
bench: ## Compare the frontend with other servers, on Linux (ARGS adds flags)
	@$(MAKE) tools WANTED='$(filter redis-server:%,$(TEST_TOOLS))'
	cd test/bench && go run . $(ARGS)

.PHONY: lint
lint: golangci-lint buf-lint check-generated ## Run go vet, golangci-lint, buf lint and check-generated
	for module in $(MODULES); do (cd $$module && go vet -tags compat ./... && golangci-lint run --allow-serial-runners ./...); done

.PHONY: buf-lint
buf-lint: buf ## Lint the backend contract
	buf lint

.PHONY: breaking
breaking: buf ## Check the backend contract for breaking changes since AGAINST (the last release)
	@$(call need-commit,$(AGAINST))
	@old=$$(mktemp -d); trap 'rm -rf "$$old"' EXIT; git archive '$(AGAINST)' buf.yaml proto | tar -x -C "$$old"; \
	echo 'buf breaking against $(AGAINST)'; buf breaking --against "$$old"

.PHONY: compat
compat: apidiff ## Hold the code against each of RELEASES (ARGS adds flags for go test)
	@$(MAKE) tools WANTED='$(filter redis-server:% helm:%,$(TEST_TOOLS))'
	@for release in $(RELEASES); do \
		$(call need-commit,$$release); \
		$(MAKE) breaking AGAINST=$$release; \
		tree='$(CURDIR)/.tools/releases/'$$(git rev-parse "$$release^{commit}"); \
		mkdir -p "$$tree"; git archive $$release | tar -x -C "$$tree"; \
		CI=true COMPAT_RELEASE="$$tree" go test -count=1 -tags compat $(ARGS) ./test/compat; \
	done

# need-commit fails, and says what to do, if this clone lacks a commit.
need-commit = git cat-file -e "$(1)^{commit}" 2>/dev/null || { \
	echo "The commit $(1) is not in this clone. If the clone is shallow, run: git fetch --unshallow" >&2; exit 1; }

.PHONY: generate
generate: generators ## Generate the Go code of the backend contract
	buf generate

.PHONY: check-generated
check-generated: generators ## Fail if the generated code is stale
	@fresh=$$(mktemp -d); trap 'rm -rf "$$fresh"' EXIT; buf generate --output "$$fresh"; \
	diff -r -u -x '*.proto' proto "$$fresh/proto" || { echo 'The generated code is stale: run "make generate".'; exit 1; }

.PHONY: typecheck
typecheck: ## Build the TypeScript library, and type-check its tests and example
	@$(MAKE) tools WANTED='$(filter node:%,$(TEST_TOOLS))'
	cd typescript && npm ci --ignore-scripts --no-audit --no-fund && npm run check

.PHONY: install
install: ## Install mcpfront into GOBIN
	CGO_ENABLED=0 go install $(BUILD_FLAGS) ./cmd/mcpfront

.PHONY: dist
dist: ## Build static binaries for PLATFORMS into DIST, with their checksums
	@mkdir -p '$(DIST)'; names=; \
	for platform in $(PLATFORMS); do \
		os=$${platform%/*}; arch=$${platform#*/}; name=mcpfront-$$os-$$arch$$(GOOS=$$os go env GOEXE); \
		echo '$(DIST)'/$$name; names="$$names $$name"; \
		CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch go build $(BUILD_FLAGS) -o '$(DIST)'/$$name ./cmd/mcpfront; \
	done; \
	cd '$(DIST)'; $$(command -v sha256sum || echo shasum -a 256) $$names > SHA256SUMS

# tools installs those of WANTED that are missing or too old, if micromamba is
# there. It tries them together, then one by one: not all exist for every platform.
.PHONY: tools
tools:
	@usable() { case $$1 in \
		node) node -e 'process.exit(parseInt(process.versions.node) >= 22 ? 0 : 1)';; \
		redis-server) redis-server --version | grep -Ev ' v=[0-6]\.';; \
		*) command -v $$1;; \
	esac >/dev/null 2>&1; }; \
	fetch() { \
		verb=create; if [ -d .tools/env/conda-meta ]; then verb=install; fi; \
		micromamba $$verb --yes --quiet --prefix '$(CURDIR)/.tools/env' --override-channels --channel conda-forge "$$@"; \
	}; \
	missing=; for tool in $(WANTED); do usable $${tool%%:*} || missing="$$missing $${tool#*:}"; done; \
	if [ -n "$$missing" ] && command -v micromamba >/dev/null; then \
		echo "Installing into .tools:$$missing"; \
		fetch $$missing || for package in $$missing; do fetch $$package || echo "Could not install $$package."; done; \
	fi

# Without micromamba, these two are built from source.
.PHONY: buf golangci-lint generators apidiff
GO_INSTALL := GOBIN='$(CURDIR)/.tools/go' go install
buf:
	@$(MAKE) tools WANTED=buf:buf=$(BUF_VERSION)
	@command -v buf >/dev/null || $(GO_INSTALL) github.com/bufbuild/buf/cmd/buf@v$(BUF_VERSION)

golangci-lint:
	@$(MAKE) tools WANTED=golangci-lint:golangci-lint=$(GOLANGCI_LINT_VERSION)
	@command -v golangci-lint >/dev/null || $(GO_INSTALL) github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION)

apidiff:
	@$(GO_INSTALL) golang.org/x/exp/cmd/apidiff@v$(APIDIFF_VERSION)

generators: buf
	@$(GO_INSTALL) google.golang.org/protobuf/cmd/protoc-gen-go
	@$(GO_INSTALL) google.golang.org/grpc/cmd/protoc-gen-go-grpc@v$(PROTOC_GEN_GO_GRPC_VERSION)
