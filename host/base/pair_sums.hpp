// Weighted sums over pairs (a, b), from which their moments follow.
#pragma once

namespace advest {

struct PairSums {
  double count = 0;
  double weight = 0;
  double a = 0;
  double b = 0;
  double aa = 0;
  double bb = 0;
  double ab = 0;
  double aaa = 0;

  void add(double w, double x, double y) {
    ++count;
    weight += w;
    a += w * x;
    b += w * y;
    aa += w * x * x;
    bb += w * y * y;
    ab += w * x * y;
    aaa += w * x * x * x;
  }
};

}  // namespace advest
