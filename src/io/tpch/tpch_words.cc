#include "io/tpch/tpch_words.h"

#include <map>
#include <string>

#include <arrow/util/string.h>

#include "base/byte_size.h"
#include "base/hash.h"
#include "base/memory_pool.h"

namespace riffle::tpch {
namespace {

/// What a symbol can become, each choice as often as its weight.
using Choices = std::vector<std::string_view>;

Choices Weighted(std::initializer_list<std::pair<int, std::string_view>> lists) {
  Choices choices;
  for (const auto& [weight, list] : lists) {
    for (const std::string_view word : Words(list)) choices.insert(choices.end(), weight, word);
  }
  return choices;
}

/// Digits and these letters stand for their choices; 'T' is kept for Tiresias.
std::map<char, Choices> Grammar() {
  return {
      {'S', Weighted({{3, "1 2E,1 2 3E,1 2 1E"}, {1, "1 3 2 1E,1 3 2 3E"}})},
      {'1', Weighted({{1, "N,JC J N"}, {2, "J N"}, {5, "D J N"}})},
      {'2', Weighted({{30, "V"}, {40, "V D"}, {1, "X V,X V D"}})},
      {'3', {"P the 1"}},
      {'C', {","}},
      {'E', Weighted({{50, "."}, {1, ";,:,?,!,--"}})},
      {'N', Weighted({{40, "packages,requests,accounts,deposits"},
                      {20, "foxes,ideas,theodolites,pinto beans,instructions"},
                      {10, "dependencies,excuses,platelets,asymptotes"},
                      {5, "courts,dolphins"},
                      {1,
                       "multipliers,sauternes,warthogs,frets,dinos,attainments,somas,Tiresias,"
                       "patterns,forges,braids,hockey players,frays,warhorses,dugouts,notornis,"
                       "epitaphs,pearls,tithes,waters,orbits,gifts,sheaves,depths,sentiments,"
                       "decoys,realms,pains,grouches,escapades"}})},
      {'V', Weighted({{20, "sleep,wake,are,cajole,haggle"},
                      {10, "nag,use,boost"},
                      {5, "affix,detect,integrate"},
                      {1,
                       "maintain,nod,was,lose,sublate,solve,thrash,promise,engage,hinder,print,"
                       "x-ray,breach,eat,grow,impress,mold,poach,serve,run,dazzle,snooze,doze,"
                       "unwind,kindle,play,hang,believe,doubt"}})},
      {'J', Weighted({{50, "regular"},
                      {40, "final,ironic"},
                      {30, "even"},
                      {20, "special,pending,unusual,express,bold"},
                      {10, "silent"},
                      {1,
                       "furious,sly,careful,blithe,quick,fluffy,slow,quiet,ruthless,thin,close,"
                       "dogged,daring,brave,stealthy,permanent,enticing,idle,busy"}})},
      {'D', Weighted({{50, "furiously,slyly,carefully"},
                      {40, "blithely"},
                      {30, "quickly"},
                      {20, "fluffily"},
                      {1,
                       "sometimes,always,never,slowly,quietly,ruthlessly,thinly,closely,doggedly,"
                       "daringly,bravely,stealthily,permanently,enticingly,idly,busily,regularly,"
                       "finally,ironically,evenly,boldly,silently"}})},
      {'P', Weighted({{50, "about,above,according to,across,after"},
                      {40, "against,along"},
                      {30, "alongside of,among"},
                      {20, "around"},
                      {10, "at"},
                      {1,
                       "atop,before,behind,beneath,beside,besides,between,beyond,by,despite,during,"
                       "except,for,from,in place of,inside,instead of,into,near,of,on,outside,over,"
                       "past,since,through,throughout,to,toward,under,until,up,upon,without,with,"
                       "within"}})},
      {'X', Words("do,may,might,shall,will,would,can,could,should,ought to,must,will have to,"
                  "shall have to,could have to,should have to,must have to,need to,try to")}};
}

class ProseWriter {
 public:
  ProseWriter() {
    for (auto& [symbol, choices] : Grammar()) rules_[symbol] = std::move(choices);
  }

  void Expand(std::string_view symbols) {
    for (const char symbol : symbols) {
      const Choices& choices = rules_[symbol];
      if (choices.empty()) {
        text += symbol;
      } else {
        Expand(choices[ScaleTo(RandomWord(0, draws_++), choices.size())]);
      }
    }
  }

  std::string text;

 private:
  std::vector<Choices> rules_ = std::vector<Choices>(128);
  uint64_t draws_ = 0;
};

}  // namespace

std::vector<std::string_view> Words(std::string_view list) {
  return arrow::internal::SplitString(list, ',');
}

const std::vector<std::string_view>& Colours() {
  static const std::vector<std::string_view> kColours = Words(
      "almond,antique,aquamarine,azure,beige,bisque,black,blanched,blue,blush,brown,burlywood,"
      "burnished,chartreuse,chiffon,chocolate,coral,cornflower,cornsilk,cream,cyan,dark,deep,dim,"
      "dodger,drab,firebrick,floral,forest,frosted,gainsboro,ghost,goldenrod,green,grey,honeydew,"
      "hot,indian,ivory,khaki,lace,lavender,lawn,lemon,light,lime,linen,magenta,maroon,medium,"
      "metallic,midnight,mint,misty,moccasin,navajo,navy,olive,orange,orchid,pale,papaya,peach,"
      "peru,pink,plum,powder,puff,purple,red,rose,rosy,royal,saddle,salmon,sandy,seashell,sienna,"
      "sky,slate,smoke,snow,spring,steel,tan,thistle,tomato,turquoise,violet,wheat,white,yellow");
  return kColours;
}

std::string_view Prose() {
  constexpr size_t kBytes = 8 * kMiB;
  static const std::string kText = [] {
    ProseWriter writer;
    while (writer.text.size() < kBytes + pool::kPaddingBytes) writer.Expand("S ");
    return std::move(writer.text);
  }();
  return std::string_view(kText).substr(0, kBytes);
}

}  // namespace riffle::tpch
