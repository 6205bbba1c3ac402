# Tests with the programs that read our pages and metrics. They need the packages in packaging/deps/pictures.txt.
.PHONY: check-browser check-promtool
check-browser: $(PROGRAM) $(BUILD)/generate
	@BUILD=$(BUILD) tests/run ../pictures/browser

check-promtool: $(PROGRAM) $(BUILD)/generate
	@BUILD=$(BUILD) tests/run ../pictures/promtool

# Redraws the README's picture from the demo.
.PHONY: screenshot
screenshot: demo
	node tests/pictures/screenshot.js $(BUILD)/demo/dashboard.html docs/dashboard.png
