apiVersion: v2
name: muster
description: The control plane for teams that run many coding agents
type: application
version: 0.2.0
appVersion: 0.2.0
# The first version with a preStop hook that sleeps without a shell.
kubeVersion: ">=1.30.0-0"
