#include "session/tuning/space.h"

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <random>
#include <set>

#include "core/numbers.h"
#include "core/text.h"

namespace warpgauge {
namespace {

constexpr size_t kMostValues = 10'000;

// LOW..HIGH, LOW..HIGH:STEP or LOW..HIGH*FACTOR.
Status append_range(std::string_view text, size_t dots, std::vector<std::string>& values) {
  const std::string_view tail = text.substr(dots + 2);
  const size_t mark = tail.find_first_of(":*");
  const bool multiplies = mark != tail.npos && tail[mark] == '*';
  const auto low = parse_number<int>(trim(text.substr(0, dots))), high = parse_number<int>(trim(tail.substr(0, mark)));
  const auto step = mark == tail.npos ? 1 : parse_number<int>(trim(tail.substr(mark + 1)));
  if (!low || !high || !step || *low > *high || *step < 1 || (multiplies && (*step < 2 || *low < 1)))
    return bad_input("'{}' is not a range such as 1..8, 32..256:32 or 16..1024*2", text);
  for (int64_t value = *low; value <= *high && values.size() <= kMostValues;
       value = multiplies ? value * *step : value + *step)
    values.push_back(std::to_string(value));
  return {};
}

Status append_values(std::string_view text, std::vector<std::string>& values) {
  if (const size_t dots = text.find(".."); dots != text.npos) return append_range(text, dots, values);
  // nvcc passes a macro through a shell.
  if (text.find_first_of("$`\"'\\") != text.npos || printable(text) != text)
    return bad_input("the value {} cannot be given to nvcc: leave out quotes, $ and \\", text);
  auto words = split(text, " ");
  std::erase(words, "");
  if (!std::ranges::all_of(words, [](std::string_view word) { return parse_number<double>(word).has_value(); }))
    words = {text};
  values.insert(values.end(), words.begin(), words.end());
  return {};
}

bool is_macro_name(std::string_view name) {
  constexpr std::string_view kDigits = "0123456789";
  return !name.empty() && kDigits.find(name[0]) == kDigits.npos &&
         to_lower(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789") == std::string::npos;
}

Result<Formula> formula_of(std::string_view flag, const std::string& text, const TuneRequest& request, size_t most) {
  if (text.empty()) return Formula{};
  auto formula = Formula::parse(text, request.parameters, most);
  if (!formula) return bad_input("{} {}: {}", flag, text, formula.error().message);
  return formula;
}

Result<std::array<uint32_t, 3>> sizes_of(std::string_view flag, const Formula& formula, std::span<const size_t> places,
                                         double least) {
  std::array<uint32_t, 3> sizes{1, 1, 1};
  for (size_t axis = 0; axis < formula.terms.size(); ++axis) {
    const double size = formula.terms[axis](places);
    if (std::isnan(size)) return bad_input("{} divides by zero", flag);
    if (size < least || size > INT_MAX || size != std::trunc(size)) return bad_input("{} comes to {}", flag, size);
    sizes[axis] = static_cast<uint32_t>(size);
  }
  return sizes;
}

}  // namespace

Result<TunedParameter> parse_parameter(std::string_view text) {
  const size_t equals = text.find('=');
  TunedParameter parameter{std::string(trim(text.substr(0, equals)))};
  std::vector<std::string> values;
  std::string_view list = equals == text.npos ? "" : trim(text.substr(equals + 1));
  if (list.starts_with('[') && list.ends_with(']')) list = list.substr(1, list.size() - 2);
  for (const std::string_view item : split(list, ",;")) WG_TRY(append_values(trim(item), values));
  if (!is_macro_name(parameter.name) || values.empty())
    return bad_input("'{}' is not a macro's name and its values, such as TILE=16,32,64", text);
  if (values.size() > kMostValues) return bad_input("{} has more than {} values", parameter.name, kMostValues);
  std::set<std::string> seen;
  std::ranges::copy_if(values, std::back_inserter(parameter.values),
                       [&](const std::string& value) { return seen.insert(value).second; });
  return parameter;
}

Result<Choice> parse_choice(std::string_view text, const std::vector<TunedParameter>& parameters) {
  Choice choice(parameters.size());
  for (const std::string_view item : split(text, ",; ")) {
    if (item.empty()) continue;
    const TunedParameter given = WG_TRY(parse_parameter(item));
    const auto parameter = std::ranges::find(parameters, given.name, &TunedParameter::name);
    if (parameter == parameters.end()) return bad_input("--current names {}, and no --param does", given.name);
    choice[parameter - parameters.begin()] = given.values[0];
  }
  for (size_t index = 0; index < choice.size(); ++index) {
    if (choice[index].empty()) return bad_input("--current gives no value for {}", parameters[index].name);
  }
  return choice;
}

Result<TuningSpace> TuningSpace::of(const TuneRequest& request) {
  if (request.parameters.empty() && !request.times_only)
    return bad_input("say what to vary, as in: --param TILE=16,32,64");
  std::set<std::string_view> names;
  for (const auto& [name, values] : request.parameters) {
    if (!names.insert(name).second) return bad_input("--param {} is given twice", name);
    if (values.empty()) return bad_input("--param {} has no values", name);
  }
  TuningSpace space(request);
  for (const std::string& condition : request.conditions) {
    if (!condition.empty()) space.conditions_.push_back(WG_TRY(formula_of("--where", condition, request, 1)));
  }
  space.grid_ = WG_TRY(formula_of("--grid", request.grid, request, 3));
  space.block_ = WG_TRY(formula_of("--block", request.block, request, 3));
  space.dynamic_shared_ = WG_TRY(formula_of("--dynamic-shared", request.dynamic_shared, request, 1));
  return space;
}

Choice TuningSpace::choice_at(std::span<const size_t> places) const {
  Choice choice(places.size());
  for (size_t index = 0; index < places.size(); ++index)
    choice[index] = request_->parameters[index].values[places[index]];
  return choice;
}

Result<bool> TuningSpace::allows(std::span<const size_t> places) const {
  for (const Formula& condition : conditions_) {
    const double holds = condition.terms[0](places);
    if (std::isnan(holds))
      return bad_input("--where divides by zero at {}", spell(request_->parameters, choice_at(places)));
    if (holds == 0) return false;
  }
  return true;
}

Result<std::vector<Choice>> TuningSpace::choices() const {
  constexpr double kMostSifted = 4e6;
  const auto& parameters = request_->parameters;
  const size_t most = kMostConfigurations / request_->prediction.devices.size(), sample = request_->sample;
  if (sample > most) return bad_input("--sample can be at most {}", most);
  double all = 1;
  for (const TunedParameter& parameter : parameters) all *= static_cast<double>(parameter.values.size());
  const auto too_many = [&] {
    return bad_input(
        "the parameters have {} combinations, and at most {} are tried: narrow them with --where, or try "
        "some with --sample N",
        show_count(all), most);
  };
  const bool sifts = all <= kMostSifted;
  if (!sifts && sample == 0) return too_many();

  // The standard fixes this generator's numbers, so every machine draws the same sample.
  std::mt19937_64 random;  // NOLINT(bugprone-random-generator-seed)
  std::vector<std::vector<size_t>> kept;
  std::set<std::vector<size_t>> drawn;
  std::vector<size_t> places(parameters.size());
  for (size_t step = 0, allowed = 0; step < static_cast<size_t>(std::min(all, kMostSifted)); ++step) {
    for (size_t index = places.size(), rest = step; index-- > 0; rest /= parameters[index].values.size())
      places[index] = (sifts ? rest : random()) % parameters[index].values.size();
    if (!WG_TRY(allows(places)) || (!sifts && !drawn.insert(places).second)) continue;
    // Reservoir sampling: the nth takes the place of one of those kept with the chance that they all have.
    if (++allowed <= sample || sample == 0) {
      kept.push_back(places);
    } else if (const size_t slot = random() % allowed; slot < sample) {
      kept[slot] = places;
    }
    if (kept.size() > most) return too_many();
    if (!sifts && kept.size() == sample) break;
  }
  if (kept.empty()) return bad_input("--where allows none of the combinations{}", sifts ? "" : " that were drawn");
  std::ranges::sort(kept);
  std::vector<Choice> choices(kept.size());
  std::ranges::transform(kept, choices.begin(), [&](const auto& one) { return choice_at(one); });
  return choices;
}

Result<Request> TuningSpace::subject_for(const Choice& choice) const {
  if (choice.empty() && (grid_.uses_parameters || block_.uses_parameters || dynamic_shared_.uses_parameters))
    return bad_input("the launch depends on the parameters");
  Request subject = request_->prediction.subject;
  subject.prefer_one_pass = true;
  std::vector<size_t> places(choice.size());
  for (size_t index = 0; index < choice.size(); ++index) {
    const auto& [name, values] = request_->parameters[index];
    places[index] = std::ranges::find(values, choice[index]) - values.begin();
    subject.compiler_flags.push_back(fmt::format("-D{}={}", name, choice[index]));
  }
  if (subject.run) subject.run->output = Stream::capture;
  for (const auto& [flag, formula, shape] :
       {std::tuple("--grid", &grid_, &subject.given.grid), {"--block", &block_, &subject.given.block}}) {
    if (formula->terms.empty()) continue;
    const auto [x, y, z] = WG_TRY(sizes_of(flag, *formula, places, 1));
    *shape = Dim3{x, y, z};
  }
  if (!dynamic_shared_.terms.empty())
    subject.given.dynamic_shared_bytes = WG_TRY(sizes_of("--dynamic-shared", dynamic_shared_, places, 0))[0];
  return subject;
}

}  // namespace warpgauge
