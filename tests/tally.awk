# Counts the Qt Test cases in CTest's log and lists the skipped ones, which CTest shows as passed.
# With `-v allowed=FILE`, a skip counts as a failure unless its reason starts with a line of FILE.

BEGIN {
  while (allowed != "" && (status = getline line < allowed) > 0) {
    if (line !~ /^(#|$)/) reasons[line]
  }
  if (status < 0) { print "cannot read " allowed; unlisted = 1 }
}

function isAllowed(reason,    listed) {
  for (listed in reasons) if (index(reason, listed) == 1) return 1
  return allowed == ""
}

/^[0-9]+\/[0-9]+ Test: / { program = $3; failedBefore = failed }
/^PASS   : / && !/::(init|cleanup)TestCase\(\)/ { passed++ }
/^FAIL!  : / { failed++ }
/^SKIP   : / {
  reason = substr($0, 10)
  sub(/^[^(]*\([^)]*\) /, "", reason)
  if (isAllowed(reason)) {
    skipped++
    skips[program ": " reason]++
  } else {
    print "Not an allowed skip in " program ": " reason
    failed++
    unlisted = 1
  }
}
# A program that crashed has no failed case to show for it.
/^Test Failed\.$/ && failed == failedBefore { failed++ }

END {
  for (skip in skips) print "Skipped " skips[skip] " in " skip | "sort -k4"
  close("sort -k4")
  printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
  exit unlisted
}
