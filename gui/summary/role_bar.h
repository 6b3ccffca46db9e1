#pragma once

#include <QWidget>
#include <optional>

#include "engine/model/accounting.h"

namespace wick::gui {

struct Ink;

/// A file's bytes as one bar divided by role, over a legend with their sizes.
class RoleBar : public QWidget {
  Q_OBJECT

public:
  explicit RoleBar(QWidget* parent = nullptr);

  /// `structure` is what the file takes beyond its tensor data.
  void setBytes(const RoleBytes& bytes, uint64_t structure);

  QSize minimumSizeHint() const override;

protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;

private:
  struct Segment {
    /// Nothing for the structure.
    std::optional<Role> role;
    uint64_t bytes = 0;
    QRectF bar;
    /// Null if the legend has no room for it.
    QRectF legend;

    QString title() const;
  };

  std::vector<Segment> arrange(const Ink& ink) const;

  std::vector<Segment> segments_;
  uint64_t total_ = 0;
};

}  // namespace wick::gui
