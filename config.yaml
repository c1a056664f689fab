# A list of movies, or the path of a sheet with these columns. Empty runs the demo.
#
# movies:
#   - name: day1
#     path: data/day1.tif
#
# name:           Its folder under results/. By default, the file's name.
# path:           A file, a folder of frames, or a pattern such as plate/*.tif.
# group:          Condition or treatment, for comparing movies.
# replicate:      Movies of one group with the same replicate count as one.
# diameter:       Pixels, of a disc with the median cell's area, or a ball with its volume. Measured if left out.
# border:         Drop cells that lie wholly within this many pixels of the edge.
# model:          A name from `models`, a shipped model, or a weights file.
# axes:           The file's axes, such as TCYX, where it does not say or is wrong.
# channel:        To find cells in: a name, or a number from 0.
# position:       One position, by its name or from 0. By default each is a movie.
# names:          How to read a folder's file names, such as {well}_s{site}_w{channel}_t{t}.tif.
# pixel_size:     µm. Overrides the file's.
# z:              Stacks are tracked in 3D or projected; auto decides by what they show.
# z_step:         µm between slices. Overrides the file's.
# frame_interval: Seconds. Overrides the file's.
# frames:         [first, stop]: track from frame `first`, from 0, up to but not `stop`.
# crop:           [top, left, bottom, right]: track this box; bottom and right are not in it.
# labels:         Masks to train on.
# truth:          Tracking truth in the challenge's layout, to train on and to score against.
# masks:          Outlines made elsewhere, to be linked as they are. They need no movie.
# corrections:    A corrections file. It stays with the result, until this is `none`.
# preset:         `published` switches to the paper's method and network.
# A movie may also have any stage's section, for itself alone: cluster: {bandwidth: 0.2}
# And columns of your own, for the pooled tables: columns: {well: B2, dose: 10}
movies: []

# Models to train, each when a movie asks for it: [{name: mine, movies: [day1], minutes: 10}]
models: []

# `published` switches to the paper's method and network.
preset: default

# What to write. On request, also figures and pooled_cells.
outputs: [ctc, tables, ome_zarr, geff, trackmate, scores, report]

# The kind of movie that is simulated if none is listed.
demo: flat

# Megapixels of small movies that share one job of Snakemake's; 0 shares none.
batch: 200.0

# Folder for results.
results: results

# Folder for intermediates; safe to delete.
work: work

# The defaults follow. To set one, take away the # before it; it then wins over the preset.

# Read, normalise, denoise and resample. null takes the value that the model was trained with.
preprocess:
  ## flat: uneven light, padding and stamps removed. contrast: from the median. range: each frame's ends to -1 and 1.
  # normalise: null
  ## % of pixels that set the low end. Raise if dirt sets it.
  # darkest: null
  ## % of pixels that set the high end. Raise if debris outshines cells.
  # brightest: null
  ## Gaussian filter, in resampled pixels. Raise for heavy noise.
  # sigma: null
  ## What a 26 px cell is resampled to; in 3D, one of 18 px. Raise for finer outlines.
  # working_diameter: null
  ## [height, width] to resample to, whatever the diameter.
  # resize: null
  ## Skip a frame less sharp than this share of its neighbours; 0 never.
  # min_focus: 0.6
  ## Measure stage jumps. Turn off if a whole sheet of cells really jumps.
  # jolts: true

# Divide the work.
tile:
  ## Largest tile side, in resampled pixels; less in a deep stack. Lower to save memory.
  # size: 1536
  ## Shared by two tiles, in diameters. Raise for long cells.
  # overlap: 3.0
  ## Largest side of one job's part of a frame, in pixels.
  # region: 2048
  ## Megapixels in one job. Raise for a GPU under Snakemake, where each job starts it anew.
  # block: 40.0

# Run the network.
embed:
  ## Carry the state from frame to frame. Off only for comparisons.
  # recurrent: true
  ## Frames that a time block replays before its first.
  # warm_up: 2
  ## auto takes a GPU if there is one, for a movie of 100 megapixels or more.
  # device: auto
  ## Tiles sent to a GPU at once; halved if memory runs out.
  # batch: 16

# Group pixels into cells by mean shift.
cluster:
  ## Kernel size, as 1 - cosine. Lower splits more cells.
  # bandwidth: 0.4
  ## Weight of position, per diameter. Higher splits more cells.
  # coordinate_weight: 2.6
  ## Least probability at which touching parts are one cell. Lower keeps long cells whole; 1 never.
  # join: 0.5
  ## Move each point to its predicted cell centre first.
  # offsets: true
  ## Cluster two frames at once, and link through the one that pairs share.
  # pairs: false
  ## Least probability of a cell's pixel. Lower finds dimmer cells.
  # foreground: 0.4
  ## Scales the shipped model's widening of bright cells and narrowing of dim ones.
  # glow: 1.0
  ## Smallest cell, as a share of the typical area.
  # min_area: 0.1

# Join the tiles of a frame.
merge:
  ## Masks that share this much of the smaller are one cell.
  # same_cell: 0.3
  ## Keep a cell cut by a tile's edge if no tile saw it whole.
  # keep_cut: true

# Join the cells that plainly match from frame to frame, and list the other candidates.
propagate:
  ## Least IoU of a plain match.
  # min_overlap: 0.55
  ## Greatest IoU of a rival, and chance of a birth, in a plain match.
  # max_rival: 0.08
  ## Longest step, in diameters. null follows the speed of the movie's cells.
  # reach: null
  ## Allow for stage drift and predicted motion.
  # motion: true

# Decide links and divisions, and repair cells from their tracks. Costs are log odds, and shift the learned ones by how far they are from their defaults.
lineage:
  ## joint weighs all evidence at once; overlap picks parents by dilated IoU alone.
  # method: joint
  ## Of a track that begins or ends. Higher links more.
  # end_cost: 6.0
  ## Raise against false divisions; lower for missed ones.
  # division_cost: 0.0
  ## Of each frame in which a cell was missed.
  # gap_cost: 2.5
  ## Most missed frames to bridge.
  # max_gap: 3
  ## For keeping a cell. Lower drops more specks.
  # cell_reward: 3.0
  ## Scales the trust in the embeddings that the movie bears out.
  # embedding_weight: 2.0
  ## Likewise, in the network's signs of division.
  # mitosis_weight: 1.1
  ## Fewest frames from one division to the next.
  # min_cycle: 0
  ## Split and join masks where tracks call for it.
  # repair: true
  ## Undo a split that joins again within this many frames.
  # merge_frames: 6
  ## overlap: growth of a new track's first mask, in diameters.
  # parent_dilation: 0.12
  ## overlap: frames to look back for a parent.
  # parent_frames: 2
  ## overlap: least IoU with a parent.
  # parent_overlap: 0.01

# Measure the cells, and choose the tracks that enter summaries and plots. The tables keep every track.
measure:
  ## From a cell's outline to its ring of cytoplasm, in diameters.
  # ring_gap: 0.08
  ## Of that ring, in diameters; at least a pixel and a half.
  # ring_width: 0.15
  ## Fewest frames in which a track was seen.
  # min_track_length: 1
  ## Least `confidence` of a track.
  # min_confidence: 0.0

# Sizes of a network trained from nothing (`train.start: null`).
network:
  ## Channels at each level.
  # filters: [48, 64, 80, 80]
  ## Length of an embedding.
  # dimensions: 8
  ## The top level works on squares of this many pixels.
  # stride: 4
  ## First level, from 0, whose skip path has a GRU.
  # first_gru: 1
  ## Width of the GRUs' gates.
  # gate_kernel: 1
  ## Activation of the GRUs' candidate state.
  # candidate: tanh
  ## Share of a GRU's state that each frame must renew, so that it cannot drift.
  # least_update: 0.3
  ## Batch norm after each convolution.
  # norm: true
  ## Pass features round the GRUs and into the second hourglass.
  # residual: true
  ## Keep the previous frame as part of the state.
  # previous_frame: true
  ## Also predict foreground, offsets, motion, division and size.
  # heads: true
  ## For 3D: also see the slices that lie these many pixels above and below.
  # slices: []

# Training. An entry in `models` may set any of these for itself.
train:
  ## Model to start from; null builds a new `network`.
  # start: general
  ## Time to train for.
  # minutes: 10.0
  ## In place of minutes: gives the same weights again.
  # steps: null
  ## Seed of the initial weights and of the batches.
  # seed: 0
  ## Whether a labelled frame outlines all its cells; auto judges each frame.
  # outlined: auto
  ## Share of the labels kept aside for scoring.
  # hold_out: 0.15
  ## Side of a training crop, in resampled pixels.
  # crop: 128
  ## Frames in a clip; every fourth batch has twice as many.
  # frames: 3
  ## Clips in a shard.
  # clips: 4
  ## Shards in a batch; each can use a core.
  # shards: 2
  ## Cells whose outlines are nearer than this, in diameters, must differ.
  # neighbour_radius: 1.0
  ## Weight of the first hourglass's loss.
  # first_weight: 0.3
  ## Muon learns more in a short run.
  # optimiser: muon
  ## Learning rate at first.
  # learning_rate: 0.001
  ## Learning rate at the end.
  # final_learning_rate: 0.00001
  ## auto takes a GPU if there is one.
  # device: auto
