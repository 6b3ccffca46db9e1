#include "io/checkpoint/scan.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "cli/support/columns.h"
#include "cli/support/json.h"
#include "cli/support/terminal.h"
#include "engine/base/text.h"

namespace wick::cli {
namespace {

Json toJson(const RoleBytes& bytes) {
  Json json = Json::object();
  for (const Role role : allRoles) json[std::string(nameOf(role))] = bytes[role];
  return json;
}

void printAsJson(const Scan& scan, const std::vector<size_t>& order) {
  const auto item = [&](size_t at) {
    const ScannedFile& file = scan.files[order[at]];
    return Json{{"path", file.path.string()},
                {"file_bytes", file.bytes},
                {"error", file.error.empty() ? Json() : Json(file.error)},
                {"format", file.format.empty() ? Json() : Json(file.format)},
                {"bytes_by_role", toJson(file.roles)},
                {"reclaimable_bytes", file.reclaimable},
                {"epoch", file.epoch ? Json(*file.epoch) : Json()},
                {"loss", file.loss ? Json(*file.loss) : Json()},
                {"copy_of", file.copyOf ? Json(scan.files[*file.copyOf].path.string()) : Json()}};
  };
  printJson({{"file_bytes", scan.bytes},
             {"bytes_by_role", toJson(scan.roles)},
             {"reclaimable_bytes", scan.reclaimable},
             {"copied_bytes", scan.copiedBytes}},
            {{"files", order.size(), item}});
}

void printAsText(const Scan& scan, const std::vector<size_t>& order,
                 const std::filesystem::path& folder) {
  const auto bytes = [](uint64_t count) { return count == 0 ? "-" : formatBytes(count); };
  const auto number = [](std::optional<double> value) {
    return value ? fmt::format("{:.5g}", *value) : "-";
  };
  const auto name = [&](size_t at) {
    return scan.files[at].path.lexically_relative(folder).string();
  };
  std::vector<Role> roles;
  std::ranges::copy_if(allRoles, std::back_inserter(roles),
                       [&](Role role) { return scan.roles[role] > 0; });
  std::vector<Cells> rows{{"File", "Format", "Size", "Reclaimable", "Epoch", "Loss"}};
  for (const Role role : roles) rows[0].emplace_back(nameOf(role));
  rows[0].emplace_back();
  for (const size_t at : order) {
    const ScannedFile& file = scan.files[at];
    Cells& row = rows.emplace_back(Cells{name(at), file.error.empty() ? file.format : "unreadable",
                                         formatBytes(file.bytes), bytes(file.reclaimable),
                                         number(file.epoch), number(file.loss)});
    for (const Role role : roles) row.push_back(bytes(file.roles[role]));
    row.push_back(file.copyOf ? "a copy of " + name(*file.copyOf) : "");
  }
  if (!order.empty()) printColumns(rows, "llrrrr" + std::string(roles.size(), 'r') + "l");
  for (const size_t at : order) {
    if (!scan.files[at].error.empty()) printNote(scan.files[at].error);
  }
  printHeading(scan.summary());
}

Status scan(const Arguments& arguments) {
  const std::filesystem::path folder = arguments.get("FOLDER");
  const Scan found = scanFolder(folder, terminalProgress());
  const std::string key = arguments.find("--sort").value_or("name");
  std::vector<size_t> order(found.files.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t at) {
    const ScannedFile& file = found.files[at];
    const std::optional<double> number = key == "epoch" ? file.epoch : file.loss;
    if (key == "epoch" || key == "loss") return number && !std::isnan(*number) ? *number : HUGE_VAL;
    return key == "name" ? 0 : -static_cast<double>(key == "size" ? file.bytes : file.reclaimable);
  });
  arguments.has("--json") ? printAsJson(found, order) : printAsText(found, order, folder);
  return Status::Success;
}

}  // namespace

Command scanCommand() {
  return {"scan",
          "List every checkpoint beneath a folder, with what cleaning would save",
          {{.names = "FOLDER", .help = "Where to look"},
           {"--sort",
            "KEY",
            "name (the default), size, reclaimable, epoch or loss",
            {"name", "size", "reclaimable", "epoch", "loss"}},
           jsonOption()},
          scan};
}

}  // namespace wick::cli
