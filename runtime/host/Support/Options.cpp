// The run-time options.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Options.h"

#include "report/Color.h"
#include "report/Log.h"
#include "report/Text.h"

#include <algorithm>
#include <charconv>
#include <fmt/format.h>
#include <limits>

namespace cudasan {
namespace {

constexpr std::string_view Separators = ":, \t\r\n";

// Each returns what is wrong with the text, if anything.
std::optional<std::string> assign(bool &Field, std::string_view Text) {
  Field = Text == "1" || Text == "true" || Text == "yes";
  if (Field || Text == "0" || Text == "false" || Text == "no")
    return std::nullopt;
  return "expected 0 or 1";
}

std::optional<std::string> assign(std::string &Field, std::string_view Text) {
  Field = Text;
  return std::nullopt;
}

template <class Number>
std::optional<std::string> assign(Number &Field, std::string_view Text) {
  const auto [End, Error] = std::from_chars(Text.begin(), Text.end(), Field);
  if (Error == std::errc() && End == Text.end())
    return std::nullopt;
  return fmt::format("expected a number from 0 to {}",
                     std::numeric_limits<Number>::max());
}

template <class Number>
std::optional<std::string> assign(std::optional<Number> &Field,
                                  std::string_view Text) {
  return assign(Field.emplace(), Text);
}

/// For the options that take less than their type does.
std::optional<std::string> checkRange(const RuntimeOptions &Options) {
  if (Options.LogPath.empty())
    return "expected a path";
  if (Options.CheckStreamOrder > 2)
    return "expected 0, 1 or 2";
  for (const std::string *Path : {&Options.LogPath, &Options.JsonPath})
    if (auto Error = Log::check(*Path))
      return Error;
  return checkColorMode(Options.Color);
}

std::string suggestOption(std::string_view Typed) {
  return didYouMean(Typed, {
#define CUDASAN_OPTION(Type, Field, Name, Default, Meaning) Name,
#include "Options.inc"
#undef CUDASAN_OPTION
                           });
}

std::optional<std::string> set(RuntimeOptions &Options, std::string_view Key,
                               std::string_view Value) {
  auto Judge = [&](std::optional<std::string> Error) {
    if (!Error)
      Error = checkRange(Options);
    if (Error)
      Error = fmt::format("bad value '{}' for {}: {}", Value, Key, *Error);
    return Error;
  };
#define CUDASAN_OPTION(Type, Field, Name, Default, Meaning)                    \
  if (Key == (Name))                                                           \
    return Judge(assign(Options.Field, Value));
#include "Options.inc"
#undef CUDASAN_OPTION
  return fmt::format("unknown option '{}'; {} help=1 lists them all", Key,
                     suggestOption(Key));
}

std::string_view take(std::string_view &Text, size_t Length) {
  const std::string_view Front = Text.substr(0, Length);
  Text.remove_prefix(Front.size());
  return Front;
}

} // namespace

std::optional<std::string> RuntimeOptions::parse(std::string_view Text) {
  for (;;) {
    take(Text, Text.find_first_not_of(Separators));
    if (Text.empty())
      return std::nullopt;
    const std::string_view Key =
        take(Text, std::min(Text.find('='), Text.find_first_of(Separators)));
    if (take(Text, 1) != "=")
      return fmt::format("expected name=value, not '{}'; {}", Key,
                         replaced(suggestOption(Key), "'?", "=...'?"));

    std::string_view Value;
    if (Text.find_first_of("'\"") == 0) {
      const std::string_view Quote = take(Text, 1);
      Value = take(Text, Text.find(Quote));
      if (take(Text, 1).empty())
        return fmt::format("no closing quote after '{}'", Value);
    } else {
      Value = take(Text, Text.find_first_of(Separators));
    }
    if (auto Error = set(*this, Key, Value))
      return Error;
  }
}

std::string RuntimeOptions::help() {
  std::string Text =
      "CudaSanitizer options (CUDASAN_OPTIONS=name=value:...):\n";
#define CUDASAN_OPTION(Type, Field, Name, Default, Meaning)                    \
  Text += fmt::format("  {} (default: {})\n      {}\n", Name,                  \
                      describeDefault(Default), Meaning);
#include "Options.inc"
#undef CUDASAN_OPTION
  return Text;
}

} // namespace cudasan
