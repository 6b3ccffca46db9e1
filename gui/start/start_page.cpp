#include "gui/start/start_page.h"

#include <QBoxLayout>
#include <QDir>
#include <QPainter>
#include <QPushButton>

#include "gui/core/icons.h"
#include "gui/core/text.h"
#include "gui/document/document.h"
#include "gui/start/card.h"
#include "gui/start/samples.h"
#include "gui/widgets/notice.h"
#include "gui/widgets/parts.h"

namespace wick::gui {
namespace {

QLayout* makeTitle() {
  auto* icon = new QLabel;
  icon->setPixmap(lineIcon("wick").pixmap(60));
  auto* words = new QVBoxLayout;
  words->setSpacing(2);
  words->addStretch();
  words->addWidget(heading("Wick", 2));
  words->addWidget(mutedParagraph(StartPage::tr(
      "See where the bytes of a Torch7 or PyTorch model go. Trim it, convert it, and prove that "
      "it computes the same.")));
  words->addStretch();
  auto* title = new QHBoxLayout;
  title->setSpacing(14);
  title->addWidget(icon);
  title->addLayout(words, 1);
  return title;
}

QLayout* titled(const QString& title, QLayout* cards) {
  cards->setSpacing(6);
  auto* column = new QVBoxLayout;
  column->setSpacing(8);
  column->addWidget(heading(title, 1.1));
  column->addLayout(cards);
  column->addStretch();
  return column;
}

QString folderText(const QString& path) {
  QString folder = QFileInfo(path).path();
  const QString home = QDir::homePath();
  if ((folder + '/').startsWith(home + '/')) folder.replace(0, home.size(), '~');
  return toQt(folder.toStdString());
}

}  // namespace

class StartPage::DropZone : public QWidget {
public:
  void setLit(bool lit) {
    lit_ = lit;
    update();
  }

protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    const QColor base = palette().color(QPalette::Base);
    const QColor accent = toneColor(Tone::Accent);
    painter.setPen(
        QPen(lit_ ? accent : blend(base, toneColor(Tone::Muted), 0.55), 1.5, Qt::DashLine));
    painter.setBrush(blend(base, accent, lit_ ? 0.12 : 0));
    painter.drawRoundedRect(QRectF(rect()).adjusted(1, 1, -1, -1), 8, 8);
  }

private:
  bool lit_ = false;
};

StartPage::StartPage(QWidget* parent)
    : QScrollArea(parent), zone_(new DropZone), errors_(new Notice), recent_(new QVBoxLayout) {
  setAccessibleName(tr("Start"));
  setFrameShape(QFrame::NoFrame);
  setWidgetResizable(true);
  errors_->setClosable(true);

  auto* open = new QPushButton(lineIcon("open"), tr("Open a file…"));
  open->setAutoDefault(true);
  open->setMinimumSize(open->sizeHint() + QSize(28, 12));
  connect(open, &QPushButton::clicked, this, &StartPage::browseRequested);
  setFocusProxy(open);
  QLabel* invitation =
      plainLabel(tr("or drop one here. Wick needs no Torch, no Python and no GPU."));
  invitation->setForegroundRole(QPalette::PlaceholderText);
  auto* inside = new QHBoxLayout(zone_);
  inside->setContentsMargins(20, 20, 20, 20);
  inside->setSpacing(12);
  inside->addStretch();
  inside->addWidget(open);
  inside->addWidget(invitation);
  inside->addStretch();

  auto* lists = new QHBoxLayout;
  lists->setSpacing(24);
  lists->addLayout(titled(tr("Recent files"), recent_), 1);
  lists->addLayout(titled(tr("Samples"), makeSamples()), 1);

  auto* sheet = new QWidget;
  sheet->setMaximumWidth(110 * fontMetrics().horizontalAdvance('0'));
  auto* column = new QVBoxLayout(sheet);
  column->setContentsMargins({});
  column->setSpacing(16);
  column->addStretch(2);
  column->addLayout(makeTitle());
  column->addWidget(zone_);
  column->addWidget(errors_);
  column->addLayout(lists);
  column->addStretch(3);

  auto* page = new QWidget;
  auto* centred = new QHBoxLayout(page);
  centred->setContentsMargins(20, 0, 20, 0);
  centred->addStretch(1);
  centred->addWidget(sheet, 1000);
  centred->addStretch(1);
  setWidget(page);
}

QLayout* StartPage::makeSamples() {
  auto* cards = new QVBoxLayout;
  for (const Sample& sample : samples()) {
    auto* card = samples_.emplace_back(new Card(sample.title, sample.description));
    connect(card, &Card::clicked, this, [this, sample] { Q_EMIT openRequested(sample.path); });
    cards->addWidget(card);
  }
  return cards;
}

void StartPage::setRecentFiles(const QStringList& paths) {
  while (const std::unique_ptr<QLayoutItem> item{recent_->takeAt(0)}) {
    item->widget()->hide();
    item->widget()->deleteLater();
  }
  for (const QString& path : paths.mid(0, qsizetype(samples_.size()))) {
    auto* card = new Card(fileNameText(path), folderText(path));
    card->setToolTip(plainTip(toQt(path.toStdString())));
    connect(card, &Card::clicked, this, [this, path] { Q_EMIT openRequested(path); });
    recent_->addWidget(card);
  }
  if (paths.isEmpty()) recent_->addWidget(mutedParagraph(tr("Files that you open appear here.")));
}

void StartPage::setDropExpected(bool expected) {
  zone_->setLit(expected);
}

void StartPage::addError(const QString& message) {
  errors_->say(Tone::Bad, (errors_->text() + '\n' + message).trimmed());
}

void StartPage::clearErrors() {
  errors_->dismiss();
}

void StartPage::showEvent(QShowEvent* event) {
  QScrollArea::showEvent(event);
  if (std::exchange(samplesAreMeasured_, true)) return;
  measuring_.start(
      [](const Progress& progress) {
        std::vector<RoleBytes> roles;
        for (const Sample& sample : samples()) {
          roles.push_back(Snapshot(openFileOrSample(sample.path, progress)).accounting.file());
        }
        return roles;
      },
      [this](const std::vector<RoleBytes>& roles) {
        for (size_t i = 0; i < roles.size(); ++i) samples_[i]->setRoles(roles[i]);
      });
}

}  // namespace wick::gui
