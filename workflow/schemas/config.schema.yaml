$schema: https://json-schema.org/draft/2020-12/schema
type: object
properties:
  movies: {description: 'A list of movies, or the path of a sheet of them.'}
  models: {description: A list of models to train.}
  preset: {default: default, description: '`published` switches to the paper''s method and network.', type: string}
  outputs:
    default: [ctc, tables, ome_zarr, geff, trackmate, scores, report]
    description: What to write. On request, also figures and pooled_cells.
    type: array
  demo: {default: flat, description: The kind of movie that is simulated if none is listed., type: string}
  batch: {default: 200.0, description: Megapixels of small movies that share one job of Snakemake's; 0 shares none., type: number}
  results: {default: results, description: Folder for results., type: string}
  work: {default: work, description: Folder for intermediates; safe to delete., type: string}
  preprocess:
    type: object
    properties:
      normalise: {type: string, default: null, description: 'flat: uneven light, padding and stamps removed. contrast: from the median. range: each frame''s ends to -1 and 1.'}
      darkest: {type: number, default: null, description: '% of pixels that set the low end. Raise if dirt sets it.'}
      brightest: {type: number, default: null, description: '% of pixels that set the high end. Raise if debris outshines cells.'}
      sigma: {type: number, default: null, description: 'Gaussian filter, in resampled pixels. Raise for heavy noise.'}
      working_diameter: {type: number, default: null, description: 'What a 26 px cell is resampled to; in 3D, one of 18 px. Raise for finer outlines.'}
      resize: {type: array, default: null, description: '[height, width] to resample to, whatever the diameter.'}
      min_focus: {default: 0.6, description: Skip a frame less sharp than this share of its neighbours; 0 never., type: number}
      jolts: {default: true, description: Measure stage jumps. Turn off if a whole sheet of cells really jumps., type: boolean}
  tile:
    type: object
    properties:
      size: {default: 1536, description: 'Largest tile side, in resampled pixels; less in a deep stack. Lower to save memory.', type: integer}
      overlap: {default: 3.0, description: 'Shared by two tiles, in diameters. Raise for long cells.', type: number}
      region: {default: 2048, description: 'Largest side of one job''s part of a frame, in pixels.', type: integer}
      block: {default: 40.0, description: 'Megapixels in one job. Raise for a GPU under Snakemake, where each job starts it anew.', type: number}
  embed:
    type: object
    properties:
      recurrent: {default: true, description: Carry the state from frame to frame. Off only for comparisons., type: boolean}
      warm_up: {default: 2, description: Frames that a time block replays before its first., type: integer}
      device: {default: auto, description: 'auto takes a GPU if there is one, for a movie of 100 megapixels or more.', type: string}
      batch: {default: 16, description: Tiles sent to a GPU at once; halved if memory runs out., type: integer}
  cluster:
    type: object
    properties:
      bandwidth: {default: 0.4, description: 'Kernel size, as 1 - cosine. Lower splits more cells.', type: number}
      coordinate_weight: {default: 2.6, description: 'Weight of position, per diameter. Higher splits more cells.', type: number}
      join: {default: 0.5, description: Least probability at which touching parts are one cell. Lower keeps long cells whole; 1 never., type: number}
      offsets: {default: true, description: Move each point to its predicted cell centre first., type: boolean}
      pairs: {default: false, description: 'Cluster two frames at once, and link through the one that pairs share.', type: boolean}
      foreground: {default: 0.4, description: Least probability of a cell's pixel. Lower finds dimmer cells., type: number}
      glow: {default: 1.0, description: Scales the shipped model's widening of bright cells and narrowing of dim ones., type: number}
      min_area: {default: 0.1, description: 'Smallest cell, as a share of the typical area.', type: number}
  merge:
    type: object
    properties:
      same_cell: {default: 0.3, description: Masks that share this much of the smaller are one cell., type: number}
      keep_cut: {default: true, description: Keep a cell cut by a tile's edge if no tile saw it whole., type: boolean}
  propagate:
    type: object
    properties:
      min_overlap: {default: 0.55, description: Least IoU of a plain match., type: number}
      max_rival: {default: 0.08, description: 'Greatest IoU of a rival, and chance of a birth, in a plain match.', type: number}
      reach: {type: number, default: null, description: 'Longest step, in diameters. null follows the speed of the movie''s cells.'}
      motion: {default: true, description: Allow for stage drift and predicted motion., type: boolean}
  lineage:
    type: object
    properties:
      method: {default: joint, description: joint weighs all evidence at once; overlap picks parents by dilated IoU alone., type: string}
      end_cost: {default: 6.0, description: Of a track that begins or ends. Higher links more., type: number}
      division_cost: {default: 0.0, description: Raise against false divisions; lower for missed ones., type: number}
      gap_cost: {default: 2.5, description: Of each frame in which a cell was missed., type: number}
      max_gap: {default: 3, description: Most missed frames to bridge., type: integer}
      cell_reward: {default: 3.0, description: For keeping a cell. Lower drops more specks., type: number}
      embedding_weight: {default: 2.0, description: Scales the trust in the embeddings that the movie bears out., type: number}
      mitosis_weight: {default: 1.1, description: 'Likewise, in the network''s signs of division.', type: number}
      min_cycle: {default: 0, description: Fewest frames from one division to the next., type: integer}
      repair: {default: true, description: Split and join masks where tracks call for it., type: boolean}
      merge_frames: {default: 6, description: Undo a split that joins again within this many frames., type: integer}
      parent_dilation: {default: 0.12, description: 'overlap: growth of a new track''s first mask, in diameters.', type: number}
      parent_frames: {default: 2, description: 'overlap: frames to look back for a parent.', type: integer}
      parent_overlap: {default: 0.01, description: 'overlap: least IoU with a parent.', type: number}
  measure:
    type: object
    properties:
      ring_gap: {default: 0.08, description: 'From a cell''s outline to its ring of cytoplasm, in diameters.', type: number}
      ring_width: {default: 0.15, description: 'Of that ring, in diameters; at least a pixel and a half.', type: number}
      min_track_length: {default: 1, description: Fewest frames in which a track was seen., type: integer}
      min_confidence: {default: 0.0, description: Least `confidence` of a track., type: number}
  network:
    type: object
    properties:
      filters:
        default: [48, 64, 80, 80]
        description: Channels at each level.
        type: array
      dimensions: {default: 8, description: Length of an embedding., type: integer}
      stride: {default: 4, description: The top level works on squares of this many pixels., type: integer}
      first_gru: {default: 1, description: 'First level, from 0, whose skip path has a GRU.', type: integer}
      gate_kernel: {default: 1, description: Width of the GRUs' gates., type: integer}
      candidate: {default: tanh, description: Activation of the GRUs' candidate state., type: string}
      least_update: {default: 0.3, description: 'Share of a GRU''s state that each frame must renew, so that it cannot drift.', type: number}
      norm: {default: true, description: Batch norm after each convolution., type: boolean}
      residual: {default: true, description: Pass features round the GRUs and into the second hourglass., type: boolean}
      previous_frame: {default: true, description: Keep the previous frame as part of the state., type: boolean}
      heads: {default: true, description: 'Also predict foreground, offsets, motion, division and size.', type: boolean}
      slices:
        default: []
        description: 'For 3D: also see the slices that lie these many pixels above and below.'
        type: array
  train:
    type: object
    properties:
      start: {type: string, default: general, description: Model to start from; null builds a new `network`.}
      minutes: {default: 10.0, description: Time to train for., type: number}
      steps: {type: integer, default: null, description: 'In place of minutes: gives the same weights again.'}
      seed: {default: 0, description: Seed of the initial weights and of the batches., type: integer}
      outlined: {default: auto, description: Whether a labelled frame outlines all its cells; auto judges each frame., type: string}
      hold_out: {default: 0.15, description: Share of the labels kept aside for scoring., type: number}
      crop: {default: 128, description: 'Side of a training crop, in resampled pixels.', type: integer}
      frames: {default: 3, description: Frames in a clip; every fourth batch has twice as many., type: integer}
      clips: {default: 4, description: Clips in a shard., type: integer}
      shards: {default: 2, description: Shards in a batch; each can use a core., type: integer}
      neighbour_radius: {default: 1.0, description: 'Cells whose outlines are nearer than this, in diameters, must differ.', type: number}
      first_weight: {default: 0.3, description: Weight of the first hourglass's loss., type: number}
      optimiser: {default: muon, description: Muon learns more in a short run., type: string}
      learning_rate: {default: 0.001, description: Learning rate at first., type: number}
      final_learning_rate: {default: 1.0e-05, description: Learning rate at the end., type: number}
      device: {default: auto, description: auto takes a GPU if there is one., type: string}
