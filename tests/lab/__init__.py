"""The harness of the black-box tests: simulated machines, a real API server, and the binary."""
