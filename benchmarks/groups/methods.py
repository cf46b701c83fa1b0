"""Only the method is timed, not the start of its process. Each module says what its plain version does."""

from benchmarks.methods import evaluation, network, recipes, svm, swarm, windows

JOBS = {
    "abdominal": lambda bench: recipes.compare(bench, "abdominal", "quick"),
    "heart_failure": lambda bench: recipes.compare(bench, "heart_failure", bench.sized("quick", "standard")),
    "svm": svm.compare,
    "windows": windows.compare,
    "network": network.compare,
    "evaluation": evaluation.compare,
    "swarm": swarm.compare,
}
