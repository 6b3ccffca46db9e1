#include "gui/views/detail_views.h"

#include <QBoxLayout>
#include <QFileDialog>
#include <QMessageBox>
#include <QTabBar>
#include <QToolButton>

#include "gui/core/icons.h"
#include "gui/views/compare/compare_view.h"
#include "gui/views/cost/cost_view.h"
#include "gui/views/fields/fields_view.h"
#include "gui/views/graph/graph_view.h"
#include "gui/views/run/run_view.h"
#include "gui/views/sharing/sharing_view.h"
#include "gui/views/tensor/tensor_view.h"
#include "gui/views/treemap/treemap_view.h"

namespace wick::gui {

DetailViews::DetailViews(Selection* selection, QWidget* parent) : QTabWidget(parent) {
  setAccessibleName(tr("Detail views"));
  tabBar()->setAccessibleName(tr("Detail views"));
  setDocumentMode(true);
  const auto add = [this](DetailView* view, const QString& title, const QString& tip) {
    view->setAccessibleName(title);
    setTabToolTip(addTab(view, title), tip);
    connect(view, &DetailView::tensorRequested, this, [this] { showPage(Page::Tensor); });
  };
  auto* treemap = new TreemapView(selection);
  auto* fields = new FieldsView(selection);
  add(treemap, tr("Treemap"), tr("Where the bytes go"));
  add(new SharingView(selection), tr("Sharing"), tr("Which tensors view which storage"));
  add(new GraphView(selection), tr("Graph"), tr("How data flows through the model"));
  add(new TensorView(selection), tr("Tensor"), tr("The values of the selected tensor"));
  add(fields, tr("Fields"), tr("Everything that the file holds"));
  add(new CompareView(selection), tr("Compare"), tr("What has changed from this file to another"));
  add(new RunView(selection), tr("Run"), tr("What the model makes of a picture or other data"));
  add(new CostView(selection), tr("Cost"), tr("The memory and time that the model would take"));
  connect(fields, &FieldsView::editRequested, this, &DetailViews::editRequested);
  connect(&compareView(), &CompareView::diffChanged, treemap, &TreemapView::setDiff);

  auto* corner = new QWidget;
  auto* buttons = new QHBoxLayout(corner);
  buttons->setContentsMargins({});
  buttons->setSpacing(0);
  const auto addButton = [&](const char* icon, const QString& name, const QString& tip, auto slot) {
    auto* button = new QToolButton;
    button->setIcon(lineIcon(icon));
    button->setAccessibleName(name);
    button->setToolTip(tip);
    button->setAutoRaise(true);
    buttons->addWidget(button);
    connect(button, &QToolButton::clicked, this, slot);
  };
  addButton("picture", tr("Save picture"), tr("Save this view as PNG or SVG"),
            &DetailViews::exportPicture);
  addButton("enlarge", tr("Fill the window"), tr("Let this view fill the window, or go back  F11"),
            &DetailViews::enlargingRequested);
  setCornerWidget(corner);
  connect(&runView(), &RunView::firstNanChanged, &graphView(), &GraphView::markNan);
}

void DetailViews::setSnapshot(const SnapshotPtr& snapshot) {
  for (int i = 0; i < count(); ++i) view(static_cast<Page>(i)).setSnapshot(snapshot);
}

DetailView& DetailViews::view(Page page) const {
  return *static_cast<DetailView*>(widget(static_cast<int>(page)));
}

TreemapView& DetailViews::treemapView() const {
  return static_cast<TreemapView&>(view(Page::Treemap));
}

GraphView& DetailViews::graphView() const {
  return static_cast<GraphView&>(view(Page::Graph));
}

CompareView& DetailViews::compareView() const {
  return static_cast<CompareView&>(view(Page::Compare));
}

RunView& DetailViews::runView() const {
  return static_cast<RunView&>(view(Page::Run));
}

CostView& DetailViews::costView() const {
  return static_cast<CostView&>(view(Page::Cost));
}

void DetailViews::showPlan() {
  graphView().showPlan();
  showPage(Page::Graph);
}

void DetailViews::exportPicture() {
  auto* dialog = new QFileDialog(this, tr("Save picture"));
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setAcceptMode(QFileDialog::AcceptSave);
  dialog->setNameFilters({tr("PNG image (*.png)"), tr("SVG drawing (*.svg)")});
  dialog->setDefaultSuffix("png");
  dialog->selectFile(tabText(currentIndex()).toLower());
  connect(dialog, &QFileDialog::filterSelected, dialog, [dialog](const QString& filter) {
    dialog->setDefaultSuffix(filter.contains("*.svg") ? "svg" : "png");
  });
  connect(dialog, &QFileDialog::fileSelected, this, &DetailViews::savePicture);
  dialog->open();
}

void DetailViews::savePicture(const QString& path) {
  std::optional<Picture> picture = view(page()).picture();
  if (!picture) return refuse(tr("This view shows no picture to save."));
  // A job each, so that a second picture does not drop the outcome of the first.
  auto* job = new Job(this);
  connect(job, &Job::failed, this, &DetailViews::refuse);
  connect(job, &Job::failed, job, &QObject::deleteLater);
  job->start(
      [picture = std::move(*picture), path](const Progress& /*progress*/) {
        writePicture(picture, path);
        return path;
      },
      [this, job](const QString& saved) {
        job->deleteLater();
        Q_EMIT pictureSaved(saved);
      });
}

void DetailViews::refuse(const QString& message) {
  auto* box =
      new QMessageBox(QMessageBox::Warning, tr("Save picture"), message, QMessageBox::Ok, this);
  box->setTextFormat(Qt::PlainText);
  box->setAttribute(Qt::WA_DeleteOnClose);
  box->open();
  Q_EMIT pictureFailed(message);
}

}  // namespace wick::gui
