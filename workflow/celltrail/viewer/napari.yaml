name: celltrail
display_name: celltrail
contributions:
  commands:
    - {id: celltrail.reader, python_name: "celltrail.viewer:reader", title: Open a celltrail result}
    - {id: celltrail.tracker, python_name: "celltrail.viewer.tracker:Tracker", title: Track a layer}
  readers:
    - {command: celltrail.reader, accepts_directories: true, filename_patterns: ["*.celltrail"]}
  widgets:
    - {command: celltrail.tracker, display_name: Track a layer}
