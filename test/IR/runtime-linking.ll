; Only the device runtime of the chosen checkers is read, which saves compile time.
;
; RUN: %opt_device -passes=%until_bind %s \
; RUN:   | FileCheck %s --implicit-check-not=@__cudasan_check_race
; RUN: %opt_device -passes=%until_bind -cudasan-race %s | FileCheck %s --check-prefixes=CHECK,RACE
; CHECK-DAG: define {{.*}} @__cudasan_judge_group(
; RACE-DAG: define {{.*}} @__cudasan_check_race(

define ptx_kernel void @clear(ptr %p) {
  store i32 0, ptr %p
  ret void
}
