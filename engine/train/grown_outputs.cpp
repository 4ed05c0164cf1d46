#include "train/grown_outputs.hpp"

namespace gdm {

class GrownOutputs::OwnTape final : public GrownTape {
 public:
  explicit OwnTape(const GrownOutputs& owner) : owner_(owner) {}

  void forward(const Block& inputs, Panel outputs) override {
    rows_ = inputs.rows;
    for (std::ptrdiff_t k = 0; k < std::ssize(owner_.layout_.outputs); ++k)
      std::copy_n(&owner_.outputs_[place(k)], rows_, outputs[k]);
  }

  void backward(Panel first, Panel second) override {
    for (std::ptrdiff_t k = 0; k < std::ssize(owner_.layout_.outputs) && owner_.listens_; ++k) {
      double* __restrict slopes = &owner_.first_[place(k)];
      double* __restrict curves = &owner_.second_[place(k)];
      for (int row = 0; row < rows_; ++row) {
        slopes[row] += first[k][row];
        curves[row] += std::abs(second[k][row]);
      }
    }
  }

  void merge(Tape& /*later*/) override {}
  void collect(std::span<double> /*gradient*/, std::span<double> /*curvature*/) override {}

 private:
  [[nodiscard]] std::int64_t place(std::int64_t output) const { return output * owner_.lesson_.rows + first_row; }

  const GrownOutputs& owner_;
  int rows_ = 0;
};

GrownOutputs::GrownOutputs(const Model& model, const Frame& frame, const Factor& factor, int predictor,
                           PredictorLayout layout, FrameRows::Filter filter)
    : source_(model.spec->program.source),
      call_(factor.line->predictors[predictor].call),
      growing_(*call_.plugin.as<Growing>()),
      layout_(std::move(layout)),
      filter_(std::move(filter)) {
  const std::vector<int> inputs = factor.inputs_of(predictor);
  for (std::int64_t block = 0; block < frame.blocks(); ++block) {
    for (const int id : inputs) cells_.push_back(frame.columns[id]->blocks[block]);
  }
  lesson_.rows = frame.rows;
  lesson_.is_weighted = frame.weights != nullptr;
  for (std::int64_t block = 0; block < frame.blocks(); ++block)
    lesson_.blocks.push_back({.rows = rows_in_block(frame.rows, block),
                              .columns = std::span(cells_).subspan(block * inputs.size(), inputs.size())});

  const Line& line = *factor.line;
  const FormulaSpec& formula = *line.formulas[line.predictors[predictor].parameter];
  const Column& response = *frame.columns[factor.children[0]];
  const bool is_whole = line.formulas.size() == 1 && line.predictors.size() == 1 && line.offsets.empty() &&
                        formula.constant == 0 && formula.link.as<CurvedLink>() == nullptr;
  if (!is_whole || response.info.kind != Kind::category) return;
  lesson_.class_count = static_cast<int>(response.info.levels.size());
  for (std::int64_t row = 0; row < frame.rows; ++row) lesson_.classes.push_back(std::max(response.code(row), 0));
}

void GrownOutputs::start(const Frame& weighted, Workshop& workshop) {
  grower_ = nullptr;
  lesson_.weights.resize(lesson_.rows);
  std::array<bool, block_rows> counts{};
  for (std::int64_t block = 0; block < weighted.blocks(); ++block) {
    const int rows = lesson_.blocks[block].rows;
    counts.fill(true);
    if (filter_) filter_(block, std::span(counts).first(rows));
    for (std::int64_t i = 0, row = block * block_rows; i < rows; ++i, ++row)
      lesson_.weights[row] = counts[i] ? weighted.weight(row) : 0;
  }
  outputs_.clear();
  for (std::size_t k = 0; k < layout_.outputs.size(); ++k)
    outputs_.insert(outputs_.end(), lesson_.rows, layout_.start.empty() ? 0 : layout_.start[k]);
  grower_ = pointing_at(source_, call_, [&] { return growing_.start(layout_, lesson_, workshop); });
  is_growing_ = true;
  rounds = 0;
}

void GrownOutputs::listen() {
  listens_ = wants_derivatives();
  first_.assign(listens_ ? outputs_.size() : 0, 0);
  second_.assign(first_.size(), 0);
}

bool GrownOutputs::grow() {
  listens_ = false;
  if (!is_growing_ || rounds >= schedule().rounds) return is_growing_ = false;
  is_growing_ = pointing_at(source_, call_,
                            [&] { return grower_->grow({.first = first_, .second = second_, .outputs = outputs_}); });
  return ++rounds < schedule().rounds && is_growing_;
}

std::unique_ptr<Tape> GrownOutputs::tape(std::span<const double> /*theta*/, Order /*order*/) const {
  return std::make_unique<OwnTape>(*this);
}

}  // namespace gdm
