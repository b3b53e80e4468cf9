! Usage: teams SCENARIO. The Fortran counterpart of teams.c.
module Scenes
  use iso_c_binding
  use omp_lib
  implicit none
  integer, pointer, volatile :: nowhere => null()
  logical, volatile :: forever = .true.
  integer(omp_lock_kind) :: held

  interface
    subroutine witness(state, line, directives) bind(C)
      import
      character(kind=c_char) :: state(*)
      integer(c_int), value :: line
      integer(c_int) :: directives(*)
    end subroutine
    subroutine witness_outside(role) bind(C)
      import
      character(kind=c_char) :: role(*)
    end subroutine
    subroutine await_witnesses(count) bind(C)
      import
      integer(c_int), value :: count
    end subroutine
  end interface

contains

  subroutine crash(state, path, witnesses)
    character(*), intent(in) :: state
    integer, intent(in) :: path(:), witnesses
    call witness(state // c_null_char, __LINE__ + 2, path)
    call await_witnesses(witnesses)
    nowhere = 1
  end subroutine

  subroutine rest(path)
    integer, intent(in) :: path(:)
    call witness("work_parallel" // c_null_char, __LINE__ + 2, path)
    do while (forever)
      call sleep(100)
    end do
  end subroutine

  subroutine nested()
    integer, parameter :: outer = __LINE__ + 2
    integer :: branch
    !$omp parallel do num_threads(3)
    do branch = 0, 2
      if (branch == 1) call rest([outer])
      call Relax(branch)
    end do
    !$omp end parallel do
  contains
    subroutine Relax(which)
      integer, intent(in) :: which
      integer, parameter :: inner = __LINE__ + 1
      !$omp parallel num_threads(2 + which)
      if (which == 2 .and. omp_get_thread_num() == 3) call crash("work_parallel", [outer, inner], 7)
      if (omp_get_thread_num() == 1) then
        call witness("wait_lock" // c_null_char, __LINE__ + 1, [outer, inner])
        call omp_set_lock(held)
      end if
      call witness("wait_barrier_explicit" // c_null_char, __LINE__ + 1, [outer, inner])
      !$omp barrier
      forever = .true.
      !$omp end parallel
    end subroutine
  end subroutine

  subroutine serialized()
    integer, parameter :: first = __LINE__ + 1, second = first + 1, third = first + 2
    !$omp parallel if (.not. forever)
    !$omp parallel num_threads(2)
    !$omp parallel num_threads(1)
    if (omp_get_ancestor_thread_num(2) == 0) call rest([first, second, third])
    call crash("work_parallel", [first, second, third], 2)
    !$omp end parallel
    !$omp end parallel
    !$omp end parallel
  end subroutine
end module

program Teams
  use Scenes
  implicit none
  character(32) :: scenario
  call get_command_argument(1, scenario)
  call omp_set_max_active_levels(8)
  call omp_init_lock(held)
  call omp_set_lock(held)
  if (scenario == "nested") call nested()
  if (scenario == "serialized") call serialized()
  !$omp parallel num_threads(4)
  call witness_outside("idle" // c_null_char)
  !$omp end parallel
  call crash("work_serial", [0], 5)
end program
