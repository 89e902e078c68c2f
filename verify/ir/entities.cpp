#include "verify/ir/entities.hpp"

#include <map>

#include "base/error.hpp"
#include "verify/ir/tokens.hpp"

namespace lanewise::verify {

namespace token = llvm::lltok;

/// An entity starts outside all brackets, at a keyword such as `define` or at a name with `=` after it.
class Entities::Reader {
 public:
  Reader(Entities& owner, const std::string& text) : owner_(owner), tokens_(text), start_(text.data()) {
    owner.entities_.emplace_back();
    while (tokens_.next()) read_token();
    finish_entity(text.data() + text.size());
  }

 private:
  struct Token {
    token::Kind kind = token::Eof;
    const char* start = nullptr;
    std::string name;  ///< empty unless it is one that can be looked up
  };

  [[nodiscard]] Token current() const {
    const llvm::LLLexer& lexer = tokens_.lexer;
    switch (const token::Kind kind = lexer.getKind()) {
      case token::GlobalVar:
      case token::ComdatVar: return {kind, tokens_.position(), "@" + lexer.getStrVal()};
      case token::LocalVar: return {kind, tokens_.position(), "%" + lexer.getStrVal()};
      case token::AttrGrpID: return {kind, tokens_.position(), fmt::format("#{}", lexer.getUIntVal())};
      default:
        if (kind != token::APSInt || last_.kind != token::exclaim) return {kind, tokens_.position()};
        return {token::MetadataVar, last_.start, fmt::format("!{}", lexer.getAPSIntVal().getLimitedValue())};
    }
  }

  void finish_entity(const char* end) {
    Entity& entity = owner_.entities_.back();
    entity.text = {start_, end};
    if (entity.head.empty()) {
      entity.head = entity.text;
      entity.uses_in_head = entity.uses.size();
    }
    if (is_always_kept_) owner_.always_kept_.push_back(owner_.entities_.size() - 1);
  }

  void start_entity(const Token& first) {
    finish_entity(first.start);
    owner_.entities_.emplace_back();
    start_ = first.start;
    keyword_ = first.kind;
    is_named_ = false;
    // These speak of the whole module, and would be wrong for a part.
    is_always_kept_ =
        !llvm::is_contained({token::SummaryID, token::kw_uselistorder, token::kw_uselistorder_bb}, keyword_);
  }

  void name_entity(const Token& name) {
    is_named_ = true;
    owner_.entities_.back().is_global = name.kind == token::GlobalVar || name.kind == token::GlobalID;
    if (name.name.empty()) return;
    const u32 number = owner_.number_of(name.name);
    owner_.definers_[number].push_back(owner_.entities_.size() - 1);
    is_always_kept_ = name.name.starts_with("@llvm.") && keyword_ != token::kw_declare;
  }

  void read_outer_token(const Token& now) {
    const bool is_function = keyword_ == token::kw_define || keyword_ == token::kw_declare;
    switch (now.kind) {
      case token::kw_define:
      case token::kw_declare:
      case token::kw_attributes:
      case token::kw_module:
      case token::kw_source_filename:
      case token::kw_uselistorder:
      case token::kw_uselistorder_bb: return start_entity(now);
      case token::kw_triple:
      case token::kw_datalayout: return start_entity(last_);
      case token::GlobalVar:
      case token::GlobalID:
        if (is_function && !is_named_) name_entity(now);
        return;
      case token::equal:
        if (last_.kind == token::AttrGrpID) return name_entity(last_);
        if (!llvm::is_contained({token::GlobalVar, token::GlobalID, token::LocalVar, token::LocalVarID,
                                 token::ComdatVar, token::MetadataVar, token::SummaryID},
                                last_.kind))
          return;
        // The name was taken for a use by the entity before.
        if (!last_.name.empty()) owner_.entities_.back().uses.pop_back();
        start_entity(last_);
        return name_entity(last_);
      default: return;
    }
  }

  void read_token() {
    Token now = current();
    if (tokens_.depth == 0) read_outer_token(now);
    Entity& entity = owner_.entities_.back();
    // Prefix data and metadata have braces too, so the body is the last pair.
    if (now.kind == token::lbrace && tokens_.depth == 1 && keyword_ == token::kw_define && !is_always_kept_) {
      entity.head = {start_, now.start};
      entity.uses_in_head = entity.uses.size();
    }
    if (!now.name.empty()) entity.uses.push_back(owner_.number_of(now.name));
    last_ = std::move(now);
  }

  Entities& owner_;
  Tokens tokens_;
  Token last_;
  /// Of the entity that is being read.
  const char* start_;
  token::Kind keyword_ = token::Eof;
  bool is_named_ = false;
  bool is_always_kept_ = false;
};

Entities::Entities(const std::string& text) { const Reader reads(*this, text); }

u32 Entities::number_of(const std::string& name) {
  const auto [found, is_new] = numbers_.try_emplace(name, static_cast<u32>(definers_.size()));
  if (is_new) definers_.emplace_back();
  return found->second;
}

std::string Entities::extract(std::span<const std::string> functions) const {
  enum class Part : u8 { Head, Whole };
  std::map<size_t, Part> kept;
  const auto keep = [&](std::vector<size_t> work, Part part) {
    while (!work.empty()) {
      const size_t index = work.back();
      work.pop_back();
      const Entity& entity = entities_[index];
      // Code reaches other code through globals alone.
      if ((part == Part::Whole && !entity.is_global) || !kept.try_emplace(index, part).second) continue;
      for (const u32 name :
           std::span(entity.uses).first(part == Part::Whole ? entity.uses.size() : entity.uses_in_head))
        llvm::append_range(work, definers_[name]);
    }
  };
  // A global with no name cannot be looked up, so each counts as needed.
  std::vector<size_t> work;
  std::ranges::copy_if(always_kept_, std::back_inserter(work),
                       [&](size_t index) { return !entities_[index].text.starts_with("@llvm."); });
  for (const std::string& function : functions) llvm::append_range(work, definers_[numbers_.at("@" + function)]);
  keep(std::move(work), Part::Whole);
  work = always_kept_;
  for (const auto& [index, part] : kept) {
    for (const u32 name : entities_[index].uses) llvm::append_range(work, definers_[name]);
  }
  keep(std::move(work), Part::Head);

  std::string text;
  for (const auto& [index, part] : kept) {
    const Entity& entity = entities_[index];
    text += part == Part::Whole ? entity.text : entity.head;
    if (part == Part::Head && entity.head.size() != entity.text.size()) text += "{ unreachable }";
    text += '\n';
  }
  return text;
}

}  // namespace lanewise::verify
