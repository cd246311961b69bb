"""Every size at which one method takes over from another. They were found by timing, and none can change a result."""

# Numba, under engine="auto".
START_SECONDS = 0.8  # to import it and load the kernels, in each process
COMPILE_SECONDS = 4.0  # to compile them, once on each machine
SMALL_CELLS = 10_000  # a smaller table is an example: only a long run of them is worth any wait
SMALL_SECONDS = 10.0
LIKELY_ROUNDS = 200  # what to plan for when early stopping may cut a run short


def round_seconds(n_rows: int, cells: int, leaves: float) -> float:
    """NumPy's time for one tree."""
    return 150e-6 * leaves + 14e-9 * cells + 40e-9 * n_rows + 8e-6 * leaves * cells / n_rows


def prediction_seconds(n_rows: int, n_trees: int) -> float:
    """NumPy's time, by masks or by walking."""
    return n_trees * (3e-7 + n_rows * (1e-8 if n_rows > 2000 else 8e-8))


# Storage.
SPARSE_SHARE = 0.7  # a dense column with this share of its rows in one bin is stored as a sparse one,
SPARSE_COLUMNS = 8  # if there are this many such columns, since fewer do not repay the subtractions,
SPARSE_ROWS = 2000  # and this many rows
MIN_FILL = 0.15  # a bundle that is set in fewer rows than this is cheaper as lists than as a full column
RECTANGLE_BINS = 3000  # one more rectangle costs as much to scan as this many bins of padding
JOINT_ROWS = 20_000  # below this, summing the bins of joint codes costs Numba about what they save
JOINT_COLUMNS = 4  # on NumPy, they must save this many columns
SLOTS_PER_CELL = 5  # subtracting one cell of a row takes Numba as long as subtracting this many bins

# Threads.
PART_NANOSECONDS = 2000  # the least work that is worth handing to a thread
CELLS_PER_SLOT = 16  # from here, a thread fills a histogram of its own from some rows, rather than some columns
IMPLIED_BINS = 500  # more default bins than this are filled in by several threads
ROUTED_ROWS = 50_000  # from here, routing all rows in order beats writing to each leaf's scattered rows,
ROUTED_SPLITS = 64  # for a tree with fewer splits than this

# Prediction.
PLAIN_WALKS = 400  # `Tree.path` calls that a model may make, and two for each tree, before flat arrays would have paid
ASK_ALL_NODES = 30_000  # for one row and fewer nodes than this, asking every node beats walking
FEW_ROWS = 64  # fewer are walked without weighing the masks
ONE_THREAD_ROWS = 8
GROUP_WORDS = 128  # the trees that share one table of masks, which then stays in the cache
KEPT_GROUPS = 32  # a larger model's masks are built as they are needed, to bound their memory
MASK_WORDS = 32  # a larger tree is walked
MASK_INTERVALS = 2**21  # and so are trees with more categorical nodes × categories than this
# Nanoseconds for: a step of a walk; a row's interval of one feature; one word ANDed; one word's value.
NUMPY_COSTS = (14.0, 10.0, 0.15, 2.5)
NUMBA_COSTS = (2.0, 4.0, 0.04, 0.8)
BUILDING_COSTS = (80_000, 2_000)  # of the masks: for a feature, and for a node's word
