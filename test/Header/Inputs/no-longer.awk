# Compares the instruction counts of the kernels NAMERaw and NAMEView in PTX.
/\.entry/ { kernel = $3; sub(/\(.*/, "", kernel) }
/^\t[a-z@].*;$/ { ++count[kernel] }
/^}/ && sub(/View$/, "", kernel) {
  view = count[kernel "View"]; raw = count[kernel "Raw"]
  print kernel ": " (view && view <= raw ? "no longer" : "longer"), view, raw
}
