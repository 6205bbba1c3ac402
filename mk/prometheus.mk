# GPU telemetry through a real Prometheus on 127.0.0.1. It needs the packages in packaging/deps/prometheus.txt.
.PHONY: test-prometheus
test-prometheus: $(PROGRAM)
	@BUILD=$(BUILD) tests/run ../prometheus/
