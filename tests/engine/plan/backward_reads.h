#pragma once

#include <QString>
#include <vector>

#include "tests/support/files.h"

namespace wick::test {

/// A row of tests/data/backward-reads.tsv, measured in Torch7. A yes is proof; a no holds only for
/// the settings of that case.
struct MeasuredReads {
  /// In tests/data/layers.
  std::string name;
  bool readsInput = false;
  bool readsOutput = false;
  bool outputViewsInput = false;
};

inline std::vector<MeasuredReads> measuredReads() {
  const QString text = QString::fromStdString(readBytes(dataFile("backward-reads.tsv")));
  std::vector<MeasuredReads> rows;
  for (const QString& line : text.split('\n', Qt::SkipEmptyParts).mid(1)) {
    const QStringList cells = line.split('\t');
    rows.push_back(
        {cells[0].toStdString(), cells[2] == "yes", cells[3] == "yes", cells[4] == "yes"});
  }
  return rows;
}

}  // namespace wick::test
