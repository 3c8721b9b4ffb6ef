// Loaded into a process with --import. Each SIGUSR2 then moves its clock five minutes ahead.
process.on("SIGUSR2", () => {
  const now = Date.now;
  Date.now = () => now() + 5 * 60_000;
});
