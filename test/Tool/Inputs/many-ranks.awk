# Writes the log of rank 1 again for each of 10,000 ranks.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
{ text = text $0 "\n" }
END {
  for (rank = 0; rank < 10000; rank++) {
    own = text
    gsub(/"rank":1/, "\"rank\":" rank, own)
    printf "%s", own > (to "/" rank)
    close(to "/" rank)
  }
}
