CARGO ?= cargo
PREFIX ?= /usr/local
TARGET := $(or $(CARGO_TARGET_DIR),target)
RELEASE := $(TARGET)/release
DEMO := $(TARGET)/demo
BINDIR := $(DESTDIR)$(PREFIX)/bin
DATADIR := $(DESTDIR)$(PREFIX)/share

.PHONY: build test lint demo install uninstall dist real-projects accuracy bench sarif spark clean

build:
	@scripts/setup build
	$(CARGO) build --locked --release --package culprit
	ln -sf culprit-cc "$(RELEASE)/culprit-c++"

test:
	@scripts/setup test
	$(CARGO) test --locked --workspace --no-fail-fast

lint:
	@scripts/setup lint
	scripts/lint

demo: build
	rm -rf "$(DEMO)"
	mkdir -p "$(DEMO)"
	"$(RELEASE)/culprit" cc -g test-programs/demo/todo.c -o "$(DEMO)/todo"
	"$(RELEASE)/culprit" diagnose --store "$(DEMO)/store" --inputs test-programs/demo/crash.todo \
	  -- "$(DEMO)/todo" @@

# Under sudo there is often no cargo; then what `make build` left is installed.
install: $(if $(shell command -v $(CARGO)),build)
	install -d "$(BINDIR)" "$(DATADIR)/bash-completion/completions" \
	  "$(DATADIR)/zsh/site-functions" "$(DATADIR)/fish/vendor_completions.d"
	install -s "$(RELEASE)/culprit" "$(RELEASE)/culprit-cc" "$(BINDIR)"
	ln -sf culprit-cc "$(BINDIR)/culprit-c++"
	"$(RELEASE)/culprit" man --to "$(DATADIR)/man/man1"
	"$(RELEASE)/culprit" completions bash > "$(DATADIR)/bash-completion/completions/culprit"
	"$(RELEASE)/culprit" completions zsh > "$(DATADIR)/zsh/site-functions/_culprit"
	"$(RELEASE)/culprit" completions fish > "$(DATADIR)/fish/vendor_completions.d/culprit.fish"

uninstall:
	rm -f "$(BINDIR)/culprit" "$(BINDIR)/culprit-cc" "$(BINDIR)/culprit-c++" \
	  "$(DATADIR)/man/man1/culprit.1" "$(DATADIR)"/man/man1/culprit-*.1 \
	  "$(DATADIR)/bash-completion/completions/culprit" "$(DATADIR)/zsh/site-functions/_culprit" \
	  "$(DATADIR)/fish/vendor_completions.d/culprit.fish"

dist: build
	scripts/package-deb dist

real-projects: build
	@scripts/setup test
	scripts/real-projects "$(RELEASE)"

accuracy: build
	@scripts/setup test
	@scripts/setup lint
	python3 -m venv "$(TARGET)/corpus-tools"
	"$(TARGET)/corpus-tools/bin/pip" install --quiet --requirement scripts/corpus/requirements.txt
	scripts/corpus/accuracy "$(RELEASE)/culprit" "$(TARGET)/corpus-tools/bin/python" "$(TARGET)/accuracy" $(PARTS)

bench: build
	@scripts/setup test
	@scripts/setup lint
	$(CARGO) build --locked --release --package culprit-store --example flag_runs
	python3 -m venv "$(TARGET)/bench-tools"
	"$(TARGET)/bench-tools/bin/pip" install --quiet --requirement scripts/bench/requirements.txt
	scripts/bench/probes.py --culprit "$(RELEASE)/culprit"
	scripts/bench/runs.py --culprit "$(RELEASE)/culprit"
	"$(TARGET)/bench-tools/bin/python" scripts/bench/rank.py --culprit "$(RELEASE)/culprit"
	scripts/bench/tracing.py --culprit "$(RELEASE)/culprit"
	scripts/bench/marking.sh "$(RELEASE)/culprit"

sarif: build
	@scripts/setup lint
	python3 -m venv "$(TARGET)/sarif-tools"
	"$(TARGET)/sarif-tools/bin/pip" install --quiet check-jsonschema==0.40.0
	scripts/check-sarif "$(RELEASE)/culprit" "$(TARGET)/sarif-tools/bin/check-jsonschema"

# Needs Java 17.
spark: build
	@scripts/setup lint
	python3 -m venv "$(TARGET)/spark-tools"
	"$(TARGET)/spark-tools/bin/pip" install --quiet --requirement scripts/spark/requirements.txt
	"$(TARGET)/spark-tools/bin/python" scripts/spark/check.py "$(RELEASE)/culprit"

clean:
	$(CARGO) clean
	rm -rf dist
