"""The questions that users ask: functions from a simulation to a record of the answer."""
